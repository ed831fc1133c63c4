"""Calibrated is not the same as useful. Usage: calibrated_and_useless.py [EVENTS] [SEED]

Draws a made-up world with known answers, runs it through the service as a tournament that is
deleted afterwards, and prints what the reports find. BASERATE_TOKEN must be the admin's.
"""

import os
import sys
import uuid

import httpx

from baserate.demo import forecasters


def as_csv(outcomes, forecasts):
    columns = [outcomes.astype(int).tolist(), *(p.tolist() for p in forecasts.values())]
    lines = [["outcome", *forecasts], *zip(*columns, strict=True)]
    return "\n".join(",".join(map(str, line)) for line in lines)


def study(client, events, seed):
    """Return every entrant's diagnostics, and the repairs of those who know the hidden state."""
    outcomes, forecasts = forecasters.draw(events, seed)
    name = f"world-{uuid.uuid4().hex[:8]}"
    path = f"/v1/tournaments/{name}"

    def get(report, **parameters):
        return client.get(f"{path}/{report}", params=parameters).raise_for_status().json()

    client.post("/v1/tournaments", json={"id": name}).raise_for_status()
    try:
        layout = {"event": "@row", "entrant_columns": ",".join(forecasts)}
        file = as_csv(outcomes, forecasts)
        client.post(f"{path}/imports", params=layout, content=file).raise_for_status()
        found = {each: get("diagnostics", entrant=each) for each in ["base-rate", *forecasts]}
        repairs = {
            each: get("recalibration", entrant=each) for each in ["honest", *forecasters.LOUDNESS]
        }
    finally:
        client.delete(path).raise_for_status()
    return found, repairs


def print_table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(header.split())} |\n" + "|---" * len(header.split()) + "|")
    for row in rows:
        cells = [f"{cell:.4f}" if isinstance(cell, float) else cell for cell in row]
        print(f"| {' | '.join(cells)} |")


def main(events=20_000, seed=1):
    url = os.environ.get("BASERATE_URL", "http://127.0.0.1:8000")
    headers = {"Authorization": f"Bearer {os.environ['BASERATE_TOKEN']}"}
    with httpx.Client(base_url=url, headers=headers, timeout=120) as client:
        found, repairs = study(client, events, seed)

    def terms(name):
        report = found[name]
        return [name, report["mean"], report["corp"]["mcb"], report["corp"]["dsc"], report["auc"]]

    rate, uncertainty = found["honest"]["base_rate"], found["honest"]["corp"]["unc"]
    print(f"{events:,} made-up events. Base rate {rate:.4f}, uncertainty {uncertainty:.4f}.")
    print_table(
        "How much a forecaster knows. All of these are honest.",
        "entrant brier mcb dsc auc sharpness lowest_tenth highest_tenth diagnosis",
        [
            [*terms(name), report["sharpness"], *report["deciles"][::9], report["diagnosis"]]
            for name, report in found.items()
            if name not in forecasters.LOUDNESS
        ],
    )
    print_table(
        "How loudly it speaks. All of these know the same.",
        "entrant brier mcb dsc auc diagnosis gain advice",
        [
            [*terms(name), found[name]["diagnosis"], repair["gain"], repair["advice"]]
            for name, repair in repairs.items()
        ],
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:3]))
