"""A team's nightly job: forecast every open binary event. Usage: nightly_job.py TOURNAMENT"""

import sys

import baserate


def forecast(event):
    """Put your model here."""
    return 0.3


def main(name):
    with baserate.Client() as client:
        tournament = client.tournament(name)
        events = tournament.events(status="open", kind="binary")
        items = [{"event": event["id"], "probability": forecast(event)} for event in events]
        # An event that closes meanwhile should not cost the team its other forecasts.
        receipt = tournament.submit(items, on_error="skip")
    print(f"{receipt['created']} submitted, {receipt['unchanged']} unchanged")
    for problem in receipt["skipped"]:
        print(f"left out: {problem.message}")


if __name__ == "__main__":
    main(sys.argv[1])
