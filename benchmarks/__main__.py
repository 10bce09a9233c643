"""Run the benchmarks one after another, all of them or those that are named."""

import subprocess
import sys
import time
from pathlib import Path

import click

SCRIPTS = {path.stem: path for path in sorted(Path(__file__).parent.glob("[a-z]*.py"))}


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SCRIPTS)))
def main(names):
    failed = []
    for name in names or SCRIPTS:
        click.secho(f"\n{name}", bold=True)
        started = time.monotonic()
        if subprocess.run([sys.executable, SCRIPTS[name]], check=False).returncode:
            failed.append(name)
        click.secho(f"({time.monotonic() - started:.0f} s)", dim=True)
    if failed:
        raise click.ClickException(f"did not finish: {', '.join(failed)}")


main()
