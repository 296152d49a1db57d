"""`python -m benchmarks.report`: put the last run's figures and their plot into docs/performance.md."""

import json
import re
from pathlib import Path

import click

from .__main__ import GROUPS
from .harness import OURS, duration

DOCS = Path(__file__).resolve().parent.parent / "docs"
# The page marks where each table goes, and has a pattern for the names of its rows.
_TABLE = re.compile(r"(<!-- figures: ([^\n]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(rows: list[dict]) -> str:
    lines = ["| Work | Figure | Target | Times |", "|---|---|---|---|"]
    for row in rows:
        unit = "x" if row["unit"] == "x" else f" {row['unit']}"
        target = "" if row["target"] is None else f"{'at most ' * row['at_most']}{row['target']}{unit}"
        times = ", ".join(f"{name} {duration(seconds)}" for name, seconds in row["seconds"].items())
        figure = f"{row['value']:.2f}{unit}" if row["value"] < 100 else f"{row['value']:,.0f}{unit}"
        lines.append(
            f"| {row['name']} | {figure} | {target}{', **missed**' * (row['met'] is False)} | {times} |"
        )
    return "\n".join(lines) + "\n"


def setting(group: dict) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in group["versions"].items() if name != OURS)
    return (
        f"Measured on {group['processor']}, {group['system']}, with {group['threads']} threads: {versions}.\n"
    )


def plot(rows: list[dict], path: Path) -> None:
    """Every speed ratio that has a target, against that target."""
    from matplotlib.figure import Figure

    rows = [row for row in rows if row["unit"] == "x" and row["target"] and not row["at_most"]][::-1]
    figure = Figure(figsize=(8, 0.24 * len(rows) + 0.9), layout="constrained")
    axes, names = figure.subplots(), [row["name"] for row in rows]
    colours = ["#3b7dbf" if row["met"] else "#d1495b" for row in rows]
    axes.barh(names, [row["value"] for row in rows], color=colours)
    axes.scatter(
        [row["target"] for row in rows], names, marker="|", s=120, color="black", label="target", zorder=3
    )
    axes.axvline(1, color="grey", linewidth=0.6)
    axes.set(xscale="log", xlabel="speed relative to the fastest peer", ylim=(-0.7, len(rows) - 0.3))
    axes.set_xticks([0.5, 1, 2, 4, 8], ["0.5x", "1x", "2x", "4x", "8x"])
    axes.minorticks_off()
    axes.tick_params(labelsize=8)
    axes.legend(loc="lower right", fontsize=8)
    figure.savefig(path, dpi=100)


@click.command()
@click.argument("folder", default="build/bench", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    """FOLDER holds a run of every group."""
    groups = [json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))]
    if missing := set(GROUPS) - {group["group"] for group in groups}:
        raise click.ClickException(f"{folder} lacks the groups {', '.join(sorted(missing))}")
    rows = [row for group in groups for row in group["rows"]]

    def fill(match: re.Match) -> str:
        if match[2] == "setting":
            return match[1] + setting(groups[0]) + match[3]
        if not (chosen := [row for row in rows if re.search(match[2], row["name"])]):
            raise click.ClickException(f"no row in {folder} matches the page's pattern {match[2]!r}")
        return match[1] + table(chosen) + match[3]

    page = DOCS / "performance.md"
    page.write_text(_TABLE.sub(fill, page.read_text(encoding="utf-8")), encoding="utf-8")
    plot(rows, DOCS / "images" / "performance.png")


if __name__ == "__main__":
    main()
