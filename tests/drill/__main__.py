"""`make drill`: faults against the real stack. It exits with 1 if any promise was broken."""

import sys
from statistics import median

import click
from tabulate import tabulate

from tests.drill.drill import run

STORES = ("sqlite", "postgresql")
MOST_SECONDS_TO_RECOVER = 10


@click.command()
@click.option("--store", "stores", multiple=True, type=click.Choice(STORES), default=STORES)
@click.option("--faults", default=100, help="For each store.")
@click.option("--events", default=25_000, help="At least this many, for each store.")
@click.option("--seed", default=0)
@click.option("--only", multiple=True, metavar="FAULT", help="Such as 'Redis down'.")
@click.option("--log", is_flag=True, help="Also print what the service warned of.")
def main(stores, log, **options):
    drills = {store: run(store, **options) for store in stores}
    for store, drill in drills.items():
        rows = [
            (name, len(seconds), median(seconds), max(seconds))
            for name, seconds in sorted(drill.recoveries.items())
        ]
        for name, *_, longest in rows:
            drill.record.require(longest <= MOST_SECONDS_TO_RECOVER, f"Too slow after {name}.")
        headings = ("Fault", "Times", "Median s to recover", "Longest")
        print(f"\n{store}\n\n{tabulate(rows, headings, 'github', floatfmt='.1f')}\n")
        for line, count in drill.complaints.most_common() * log:
            print(f"{count:6} {line}")
        print("; ".join(f"{count:,} {what}" for what, count in drill.record.counts.items()))
        print("\n".join(drill.record.violations[:50]) or "No promise was broken.")
    sys.exit(any(drill.record.violations for drill in drills.values()))


main()
