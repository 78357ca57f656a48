"""Label Studio's full JSON export, in which a task has its columns under `data` and its tags in `annotations`."""

from typing import Any

from mlrules.base.errors import InputError
from mlrules.base.notices import Notice, note, warning
from mlrules.base.text import count
from mlrules.reading.cells.items import tag_of_path
from mlrules.reading.formats.records.columns import NamedValues, by_key

_UNKNOWN = "?"  # A task that nobody has annotated is no task without tags.


def simplify(columns: list[NamedValues], notices: list[Notice]) -> tuple[list[NamedValues], list[str]]:
    """The tasks' id and data, and a column of tags for each question; also the names of those.

    Any other table comes back as it is.
    """
    by_name = dict(columns)
    if not _is_export(by_name):
        return columns, []
    try:
        answers = [_answers(annotations) for annotations in by_name["annotations"]]
    except (KeyError, TypeError, AttributeError):
        raise InputError("has annotations that are not as Label Studio writes them; export it as JSON-MIN") from None
    if n_disputed := sum(1 for task in answers if any(other != task[0] for other in task)):
        notices.append(warning(f"annotations differ in {count(n_disputed, 'task')}; the first of each was read"))
    questions = list(dict.fromkeys(question for task in answers if task for question in task[0]))
    simple = by_key(by_name["data"])
    if "id" in by_name and "id" not in dict(simple):
        simple.insert(0, ("id", by_name["id"]))
    for question in questions:
        simple.append((question, [task[0].get(question, []) if task else _UNKNOWN for task in answers]))
    notices.append(note("of this Label Studio export, only the tasks' data and choices were read"))
    return simple, questions


def _is_export(by_name: dict[str, list[Any]]) -> bool:
    if "data" not in by_name or "annotations" not in by_name:
        return False
    if not all(isinstance(data, dict) for data in by_name["data"]):
        return False
    return all(
        isinstance(annotations, list) and all(isinstance(one, dict) and "result" in one for one in annotations)
        for annotations in by_name["annotations"]
    )


def _answers(annotations: list[dict[str, Any]]) -> list[dict[str, list[str]]]:
    """For each annotation that was not skipped, the choices by question. One marked as the ground truth wins."""
    answers = []
    made = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
    for annotation in [annotation for annotation in made if annotation.get("ground_truth")] or made:
        chosen: dict[str, list[str]] = {}
        for result in annotation["result"]:
            value = result.get("value", {})
            tags = list(map(tag_of_path, [*value.get("choices", []), *value.get("taxonomy", [])]))
            if tags:
                question = str(result["from_name"])
                chosen[question] = sorted(chosen.get(question, []) + tags)
        answers.append(chosen)
    return answers
