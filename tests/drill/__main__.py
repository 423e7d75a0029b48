"""`make drill`: faults against the real stack. It exits with 1 if any promise was broken."""

import sys
from statistics import median

import click
from tabulate import tabulate

from tests.drill.drill import run

STORES = ("sqlite", "postgresql")


@click.command()
@click.option("--store", "stores", multiple=True, type=click.Choice(STORES), default=STORES)
@click.option("--faults", default=100, help="For each store.")
@click.option("--events", default=25_000, help="At least this many, for each store.")
@click.option("--seed", default=0)
@click.option("--only", multiple=True, metavar="FAULT", help="Such as 'Redis down'.")
def main(stores, **options):
    drills = {store: run(store, **options) for store in stores}
    for store, drill in drills.items():
        rows = [
            (name, len(seconds), median(seconds), max(seconds))
            for name, seconds in sorted(drill.recoveries.items())
        ]
        headings = ("Fault", "Times", "Median s to recover", "Longest")
        print(f"\n{store}\n\n{tabulate(rows, headings, 'github', floatfmt='.1f')}\n")
        print("; ".join(f"{count:,} {what}" for what, count in drill.record.counts.items()))
        print("\n".join(drill.record.violations[:50]) or "No promise was broken.")
    sys.exit(any(drill.record.violations for drill in drills.values()))


main()
