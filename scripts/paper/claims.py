"""The rules paper's claims, with their checks and controls."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mlrules.metrics import DEFAULT_METRICS, evaluate_stored
from scripts.paper.evidence import Evidence
from scripts.paper.verdicts import Check, Claim, Outcome, judge, judge_each, won_less_lost

F1 = ("micro_f1", "macro_f1")
# The variants that section 6.4 puts forward, as the hierarchy paper puts forward two of its three methods.
STACKED = ("sbr_pos_abstain", "sbr_pos_default")
SECO = ("seco_both", "seco_both_opt")
STACKED_BOTH = ("sbr_both_abstain", "sbr_both_default")
SECO_POSITIVE = ("seco_pos", "seco_pos_opt")
BR = ("br_pos",)


def claims(evidence: Evidence) -> list[Claim]:
    return [
        stacking_beats_br(evidence),
        seco_beats_br(evidence),
        stacking_is_best(evidence),
        br_trades_recall_for_precision(evidence),
        gibbs_is_poor(evidence),
        genbase_is_independent(evidence),
        seco_is_smaller(evidence),
    ]


def _scores(evidence: Evidence, learners: Sequence[str], metrics: Sequence[str], side: str = "ours") -> pd.DataFrame:
    """Metrics and data sets × learners."""
    table = evidence.rule_scores[side].unstack("learner")
    return table.loc[list(metrics)].reindex(columns=list(learners))


def _lead(
    evidence: Evidence, learners: Sequence[str], rivals: Sequence[str], metrics: Sequence[str] = F1, side: str = "ours"
) -> pd.Series:
    """For each metric and data set, the learners' mean less the rivals'."""
    ours, theirs = (_scores(evidence, names, metrics, side).mean(axis=1, skipna=False) for names in (learners, rivals))
    return ours - theirs


def _seed_move(evidence: Evidence, learners: Sequence[str], metrics: Sequence[str] = F1) -> pd.Series:
    """How far the learners' mean moves with another seed."""
    first, second = (_scores(evidence, learners, metrics, side).mean(axis=1) for side in ("ours", "reseeded"))
    return (first - second).abs()


def top_scores(scores: np.ndarray, n_wanted: int) -> np.ndarray:
    """1 for the `n_wanted` highest scores. Ties are broken by lot, since the rows of a file may be sorted."""
    lots = np.random.default_rng(0).random(scores.size)
    chosen = np.lexsort((lots, -scores.ravel()))[:n_wanted]
    predicted = np.zeros(scores.size, np.uint8)
    predicted[chosen] = 1
    return predicted.reshape(scores.shape)


def _lead_over_matched_br(evidence: Evidence, learners: Sequence[str]) -> pd.Series:
    """The lead in F1 over BR⁺, when that predicts as many labels in each fold. No test label has a say in how many."""
    study = evidence.rules
    keys = {(slot.dataset, slot.learner, slot.fold): slot.key for slot in study.fold_slots}
    rows = []
    for (dataset, learner, fold), key in keys.items():
        if learner not in learners:
            continue
        unit, br = study.store.read_unit(key), study.store.read_unit(keys[dataset, "br_pos", fold])
        if unit and br:
            matched = br.arrays | {"predicted": top_scores(br.arrays["scores"], int(unit.arrays["predicted"].sum()))}
            zero_division = study.manifest.evaluation["zero_division"]
            ours, theirs = (evaluate_stored(F1, arrays, zero_division) for arrays in (unit.arrays, matched))
            rows += [(metric, dataset, ours[metric] - theirs[metric]) for metric in F1]
    return pd.DataFrame(rows, columns=["metric", "dataset", "lead"]).groupby(["metric", "dataset"]).lead.mean()


def _beats_br(evidence: Evidence, title: str, names: str, learners: Sequence[str], others: Sequence[str]) -> Claim:
    """The abstract's claim for one approach, with its `learners` and the `others` that have the other heads."""
    better = _scores(evidence, learners, F1).max(axis=1) - _scores(evidence, BR, F1).br_pos
    in_all_measures = won_less_lost(_lead(evidence, learners, BR, DEFAULT_METRICS))
    return Claim(
        title,
        "the found multi-label rules are crucial for the predictive performance as our proposed approaches beat the "
        "baseline using conventional rules",
        "abstract",
        checks=[
            Check(f"The mean of {names} against BR⁺, in F1", judge(_lead(evidence, learners, BR))),
            Check("The better of the two, chosen on the test rows", judge(better)),
            Check("The mean of the + and the ± variants", judge(_lead(evidence, [*learners, *others], BR))),
            Check("In all eight measures", judge(in_all_measures)),
        ],
        controls=[
            Check(
                "Against BR⁺ made to predict as many labels, by its highest scores",
                judge(_lead_over_matched_br(evidence, learners)),
            )
        ],
        remark="The abstract names no measure; we take that of the conclusions. F1 can change with the number of "
        "predicted labels alone, so the control gives BR⁺ the same number, without any rule that tests a label. "
        "That can also hold BR⁺ back, so passing the control alone shows no gain.",
    )


def stacking_beats_br(evidence: Evidence) -> Claim:
    return _beats_br(
        evidence, "Stacking with + heads beats conventional rules", "SBR⁺? and SBR⁺d", STACKED, STACKED_BOTH
    )


def seco_beats_br(evidence: Evidence) -> Claim:
    claim = _beats_br(evidence, "SeCo beats conventional rules", "SeCo± and SeCo±opt", SECO, SECO_POSITIVE)
    published = judge(_lead(evidence, SECO, BR, side="theirs"))
    return claim._replace(
        remark="Only the abstract claims this; section 6.4 calls SeCo± “quite competitive”. The check and the control "
        f"are as for stacking. On the paper's own tables, the check goes {published.tally}."
    )


def stacking_is_best(evidence: Evidence) -> Claim:
    rivals = [name for name in evidence.rules.manifest.learners if not name.startswith("sbr")]

    def against_each(learners: Sequence[str], metrics: Sequence[str], margin: pd.Series | float = 0) -> Outcome:
        leads = {evidence.rules.title(rival): _lead(evidence, learners, [rival], metrics) - margin for rival in rivals}
        return judge_each(leads)

    return Claim(
        "Stacking with + heads has the best F1",
        "the stacking approach outperforms all remaining approaches w.r.t. to F1-measure",
        "section 7",
        checks=[
            Check("The mean of SBR⁺? and SBR⁺d against each variant of BR, SeCo and PCR", against_each(STACKED, F1)),
            Check("SBR⁺? alone in micro F1, where section 6.4 calls it best", against_each(STACKED[:1], F1[:1])),
        ],
        controls=[
            Check(
                "The lead, less what another seed changes in stacking",
                against_each(STACKED, F1, _seed_move(evidence, STACKED)),
            )
        ],
    )


def br_trades_recall_for_precision(evidence: Evidence) -> Claim:
    def trade(*averages: str, beyond_seed: bool = False) -> Outcome:
        parts = {}
        for measure, (ahead, behind) in {"precision": (BR, STACKED), "recall": (STACKED, BR)}.items():
            metrics = [f"{average}_{measure}" for average in averages]
            parts[measure] = _lead(evidence, ahead, behind, metrics)
            if beyond_seed:
                parts[measure] -= _seed_move(evidence, BR, metrics)
        return judge_each(parts)

    return Claim(
        "BR is more precise and has less recall",
        "BR⁺ is almost always better on precision, but also always worse w.r.t. recall",
        "section 6.4",
        checks=[
            Check("BR⁺ against the mean of SBR⁺? and SBR⁺d, micro and macro", trade("micro", "macro")),
            Check("Micro alone", trade("micro")),
            Check("Macro alone", trade("macro")),
        ],
        controls=[Check("The lead, less what another seed changes in BR⁺", trade("micro", "macro", beyond_seed=True))],
        remark="We test the tendency, and not “always”, to which the paper's own footnote 8 gives exceptions.",
    )


def gibbs_is_poor(evidence: Evidence) -> Claim:
    gibbs = ["sbr_gibbs"]
    in_all_measures = won_less_lost(_lead(evidence, STACKED, gibbs, DEFAULT_METRICS))
    return Claim(
        "Gibbs sampling is poor for rules",
        "Gibbs sampling does not work well for rule models",
        "section 6.4.1",
        checks=[
            Check("The mean of SBR⁺? and SBR⁺d against it, in F1", judge(_lead(evidence, STACKED, gibbs))),
            Check("In all eight measures", judge(in_all_measures)),
        ],
        controls=[Check("The mean of SBR±? and SBR±d against it", judge(_lead(evidence, STACKED_BOTH, gibbs)))],
        remark="The check takes the pairs of section 6.4.2. The paper's Gibbs rows behave like ± lists, so the control "
        "has those heads without the sampling.",
    )


def _statistic(evidence: Evidence, name: str, learner: str, part: str = "all", run: str | None = None) -> pd.Series:
    """By data set, of the model that was fitted on all rows."""
    datasets = pd.Index(list(evidence.rules.manifest.datasets), name="dataset")
    return pd.Series(
        [evidence.statistics(dataset, learner, part, run).get(name) for dataset in datasets], datasets, float
    )


def _above_genbase(values: pd.Series) -> pd.Series:
    return values.drop("genbase", errors="ignore") - values.get("genbase", np.nan)


def genbase_is_independent(evidence: Evidence) -> Claim:
    shares, reseeded = (
        _statistic(evidence, "share_label_conditions", "sbr_pos", "stacked", run)
        for run in (None, "rules-paper-reseeded")
    )
    gains = _lead(evidence, STACKED, BR).groupby("dataset").mean()
    remark = "The test shows only that genbase has less than the usual data set."
    if "genbase" in shares.dropna():
        remark += (
            f" There, {shares['genbase']:.0%} of the stacked conditions test labels, and stacking changes F1 by "
            f"{100 * gains['genbase']:+z.1f} points."
        )
    return Claim(
        "genbase has weaker dependencies than the other sets",
        "the GENBASE dataset exhibits only very weak label dependencies, which can hardly be exploited",
        "section 7",
        checks=[
            Check("Each other set against genbase, in SBR⁺'s share of label conditions", judge(_above_genbase(shares))),
            Check("In what stacking gains in F1", judge(_above_genbase(gains))),
        ],
        controls=[
            Check("The lead, less what another seed changes", judge(_above_genbase(shares) - (shares - reseeded).abs()))
        ],
        remark=remark,
    )


def seco_is_smaller(evidence: Evidence) -> Claim:
    def saving(variants: Sequence[str], rival: str, part: str = "all") -> Outcome:
        """In shares of the rival's conditions."""
        seco = pd.concat([_statistic(evidence, "conditions_per_label", name) for name in variants], axis=1).mean(axis=1)
        return judge(1 - seco / _statistic(evidence, "conditions_per_label", rival, part))

    return Claim(
        "SeCo± is smaller than SBR±",
        "clearly smaller model sizes for the mixed heads variant compared to the combined statistics of SBR",
        "section 6.3.2",
        checks=[
            Check("The mean of SeCo± and SeCo±opt against SBR±, in conditions", saving(SECO, "sbr_both")),
            Check("With + heads, for which the paper claims it only on smaller sets", saving(SECO_POSITIVE, "sbr_pos")),
        ],
        controls=[Check("Against BR±, which like SeCo has one stage", saving(SECO, "br_both", "base"))],
        remark="Section 7 also claims “much more compact representations” than a list for each label, which is the "
        "control's comparison.",
    )


def gain_in_points(evidence: Evidence) -> str:
    """The size of the effect that the paper is about, and its verdict on as few data sets as the other paper has."""
    gain, beyond = _lead(evidence, STACKED, BR), _lead_over_matched_br(evidence, STACKED)
    on_fewer = judge(gain[gain.index.isin(list(evidence.controls.manifest.datasets), level="dataset")])
    return (
        f"In the mean of micro and macro F1, SBR⁺? and SBR⁺d lead BR⁺ by {100 * gain.mean():+.2f} points, and by "
        f"{100 * beyond.mean():+.2f} when BR⁺ predicts as many labels. On just the data sets on which we judge the "
        f"hierarchy paper, this claim would be {on_fewer.verdict.lower()} ({on_fewer.tally}, p = {on_fewer.p_value})."
    )
