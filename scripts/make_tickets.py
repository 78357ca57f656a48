"""Write the tutorial's synthetic help desk tickets to datasets/."""

from pathlib import Path

import numpy as np
import pandas as pd

PHRASES = {
    "billing": ["charged twice this month", "invoice shows a wrong amount", "question about my invoice"],
    "refund": ["please refund the payment", "asking for a refund"],
    "outage": ["the service is down", "site down since this morning", "cannot connect at all"],
    "other": ["how do I change my address", "question about the manual", "idea for a new feature"],
}


def ticket(number: int, rng: np.random.Generator) -> dict[str, object]:
    topic = rng.choice(["billing", "outage", "other"], p=[0.4, 0.25, 0.35])
    refund = topic == "billing" and rng.random() < 0.4
    plan = rng.choice(["free", "team", "business"], p=[0.45, 0.35, 0.2])
    waited = round(rng.exponential(14), 1)
    words = [rng.choice(["", "hello", "hi there", "again"]), rng.choice(PHRASES[topic])]
    words += [rng.choice(PHRASES["refund"])] * refund + [rng.choice(["", "thanks", "please help"])]
    tags = {
        "billing": topic == "billing",
        "outage": topic == "outage",
        "refund": refund,
        "urgent": (topic == "outage" and plan != "free") or waited > 40,
    }
    return {
        "ticket_id": f"T-{number:04}",
        "channel": rng.choice(["mail", "phone", "chat"]),
        "plan": plan,
        "hours_waiting": waited if rng.random() > 0.03 else None,
        "subject": ", ".join(filter(None, words)),
        "tags": ", ".join(tag for tag, applies in tags.items() if applies != (rng.random() < 0.02)),
    }


if __name__ == "__main__":
    generator = np.random.default_rng(7)
    tickets = pd.DataFrame([ticket(number, generator) for number in range(1, 621)])
    folder = Path(__file__).parents[1] / "datasets"
    tickets[:600].to_csv(folder / "synthetic_tickets.csv", index=False)
    tickets[600:].drop(columns="tags").to_csv(folder / "synthetic_new_tickets.csv", index=False)
