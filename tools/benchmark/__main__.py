"""Time addback beside MXNet, PyTorch, ONNX Runtime and OpenVINO, on Linux.

    python -m tools.benchmark --python mxnet-env/bin/python --json figures.json
    python -m tools.benchmark --from-json figures.json --chart speed.svg
    python -m tools.benchmark --symbol model-symbol.json --shape data=1,3,224,224
    python -m tools.benchmark --limits

Each engine gets its own process, the same graph and the same made-up parameters, in strict float32.
In an int8 row, addback and MXNet each quantize that graph themselves.
A peer is timed only if its results agree with addback's; otherwise the exit status is 1. The
engines take turns, and a figure is the median of the turns' medians. A slow row ends after three
turns. A timed step goes from NumPy inputs to NumPy outputs; in training it also scales every
weight and computes every gradient.

All use OMP_NUM_THREADS threads, or else all usable cores. ONNX Runtime and OpenVINO need the
`onnx` package beside addback.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import re
import shutil
import sys
from pathlib import Path

import addback as mx
from tools.benchmark import workloads
from tools.benchmark.engines import PEERS, TITLES, Engine, find
from tools.benchmark.job import BenchmarkError
from tools.benchmark.limits import measure_limits
from tools.benchmark.measure import Row, measure
from tools.benchmark.report import Report, markdown
from tools.benchmark.worker import proc_field


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def named_shape(text: str) -> tuple[str, tuple[int, ...]]:
    if not (match := re.fullmatch(r"(.+)=(.+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not like data=1,3,224,224")
    return match[1], tuple(map(positive, match[2].split(",")))


def program(text: str) -> str:
    if not shutil.which(text):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return text


def new_file(text: str) -> Path:
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in an existing folder")
    return Path(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    one_of, add = parser.add_mutually_exclusive_group().add_argument, parser.add_argument
    one_of("-k", default="", metavar="TEXT", help="only the rows whose names contain this")
    one_of("--symbol", type=Path, nargs="+", metavar="FILE", help="time inference of these graphs")
    one_of("--limits", action="store_true", help="time grad_req='add', importing and binding")
    one_of("--from-json", type=Path, metavar="FILE", help="show saved figures without measuring")
    add("--shape", type=named_shape, action="append", default=[], help="NAME=1,3,224,224")
    add("--python", type=program, action="append", default=[], help="look for peers here too")
    add("--peers", nargs="*", choices=PEERS, help="only these (default: all that are found)")
    add("--rounds", type=positive, default=7, help="the most turns for an engine (default: 7)")
    add("--batch", type=positive, help="replaces the batch sizes of the built-in networks")
    add("--image-size", type=positive, help="replaces those of the built-in networks")
    add("--json", type=new_file, metavar="FILE", help="save the figures")
    add("--chart", type=new_file, metavar="FILE.svg", help="draw the ratios to the fastest peer")
    args = parser.parse_args()
    if bool(args.symbol) != bool(args.shape):
        parser.error("--symbol and --shape need each other")
    if args.symbol and (args.batch or args.image_size):
        parser.error("with --symbol, sizes come from --shape, not --batch or --image-size")
    if args.chart and (args.limits or args.chart.suffix != ".svg"):
        parser.error("--chart takes an .svg file, and does not draw --limits")
    if args.chart and not importlib.util.find_spec("matplotlib"):
        parser.error("--chart needs matplotlib: pip install matplotlib")
    return args


def find_engines(args: argparse.Namespace) -> list[Engine]:
    engines = [Engine("addback", sys.executable, mx.__version__)]
    usual = ["mxnet"] if args.limits else PEERS
    for name in dict.fromkeys(usual if args.peers is None else args.peers):
        if engine := find(name, [*args.python, sys.executable]):
            engines.append(engine)
        elif args.peers:
            raise BenchmarkError(f"{TITLES[name]} does not import: give its --python")
        else:
            print(f"{TITLES[name]} does not import, and is left out", file=sys.stderr)
    return engines


def measure_row(workload: workloads.Workload, engines: list[Engine], rounds: int) -> Row:
    print(f"measuring {workload.name}", file=sys.stderr)
    try:
        with workload.job() as job:
            return measure(job, engines, rounds)
    except (BenchmarkError, mx.MXNetError) as error:  # The other rows are still worth having.
        return Row(figures={}, skipped={}, failed={"addback": str(error)})


def run(args: argparse.Namespace) -> Report:
    size, chosen = args.image_size, []
    inputs = f"{size}x{size} images" if size else "the usual input sizes"
    if args.symbol:
        chosen = workloads.graph_files(args.symbol, dict(args.shape))
        inputs = ", ".join(f"{name} {shape}" for name, shape in args.shape)
    elif not args.limits:
        rows = workloads.table(args.batch, size)
        if not (chosen := [row for row in rows if args.k in row.name]):
            raise BenchmarkError(f"{args.k!r} is in none of {', '.join(row.name for row in rows)}")
    engines = find_engines(args)
    return Report(
        cpu=proc_field("cpuinfo", "model name"),
        threads=mx.get_num_threads(),
        rounds=args.rounds,
        inputs=inputs,
        versions={engine.name: engine.version for engine in engines},
        rows={workload.name: measure_row(workload, engines, args.rounds) for workload in chosen},
        limits=measure_limits(engines, args.batch, size, args.rounds) if args.limits else [],
    )


def read_report(path: Path) -> Report:
    try:
        report: Report = json.loads(path.read_bytes())
        markdown(report)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BenchmarkError(f"{path} was not saved by --json: {error!r}") from None
    return report


def main() -> None:
    args = parse_arguments()
    try:
        report = read_report(args.from_json) if args.from_json else run(args)
        print(markdown(report))
        if args.json:
            args.json.write_text(json.dumps(report, indent=1) + "\n")
        if args.chart:
            from tools.benchmark.chart import draw

            draw(report, args.chart)
    except (BenchmarkError, mx.MXNetError, OSError) as error:
        sys.exit(f"benchmark: {error}")
    if any(row["failed"] for row in report["rows"].values()):
        sys.exit("benchmark: some measurements failed")


if __name__ == "__main__":
    main()
