"""The tutorial's made-up help desk tickets."""

import numpy as np
import pandas as pd

_N_TAGGED, _N_NEW, _N_LATER = 600, 20, 600
_PHRASES = {
    "billing": ["charged twice this month", "invoice shows a wrong amount", "question about my invoice"],
    "refund": ["please refund the payment", "asking for a refund"],
    "outage": ["the service is down", "site down since this morning", "cannot connect at all"],
    "other": ["how do I change my address", "question about the manual", "idea for a new feature"],
}
_LATER_PHRASES = _PHRASES | {"billing": [*_PHRASES["billing"], "my card was declined"]}


def sample_files() -> dict[str, str]:
    """The text of each CSV file, by its name."""
    rng = np.random.default_rng(7)
    first, new, later = (
        pd.DataFrame([_ticket(start + n, phrases, rng) for n in range(n_rows)])
        for start, n_rows, phrases in [
            (1, _N_TAGGED, _PHRASES),
            (601, _N_NEW, _PHRASES),
            (621, _N_LATER, _LATER_PHRASES),
        ]
    )
    tables = {
        "tickets.csv": first,
        "new_tickets.csv": new.drop(columns="tags"),
        "two_months.csv": pd.concat([first, later]),
    }
    return {name: table.to_csv(index=False, lineterminator="\n") for name, table in tables.items()}


def _ticket(number: int, phrases: dict[str, list[str]], rng: np.random.Generator) -> dict[str, object]:
    """About one tag in fifty is wrong, and a few waiting times are blank."""
    topic = rng.choice(["billing", "outage", "other"], p=[0.4, 0.25, 0.35])
    wants_refund = topic == "billing" and rng.random() < 0.4
    plan = rng.choice(["free", "team", "business"], p=[0.45, 0.35, 0.2])
    waited = round(rng.exponential(14), 1)
    greeting = rng.choice(["", "hello", "hi there", "again"])
    matter = rng.choice(phrases[topic])
    request = rng.choice(phrases["refund"])
    closing = rng.choice(["", "thanks", "please help"])
    tags = {
        "billing": topic == "billing",
        "outage": topic == "outage",
        "refund": wants_refund,
        "urgent": (topic == "outage" and plan != "free") or waited > 40,
    }
    return {
        "ticket_id": f"T-{number:04}",
        "channel": rng.choice(["mail", "phone", "chat"]),
        "plan": plan,
        "hours_waiting": waited if rng.random() > 0.03 else None,
        "subject": ", ".join(filter(None, [greeting, matter, request if wants_refund else "", closing])),
        "tags": ", ".join(tag for tag, applies in tags.items() if applies != (rng.random() < 0.02)) or "none",
    }
