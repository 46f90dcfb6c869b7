"""The `ecet` command. Each subcommand's handler returns the exit status."""

import io
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ecet
from ecet import workbook
from ecet.attempts.export import write_csv
from ecet.errors import EcetError, NotebookFailed
from ecet.localization.catalog import Message, format_message

_SOURCE_HELP = (
    "a study file, a study's name (seven-configs, local-models, price-reversal), an attempts file, "
    "another tool's log, or a directory of these"
)


def run_command(arguments: list[str] | None = None) -> int:
    """Run the command line `arguments`, and return the exit status."""
    options = _build_parser().parse_args(arguments)
    # jsonschema, which validates notebooks, would spend a second importing this optional format checker.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        return _report_errors(partial(options.handler, options), _resolve_language(options))
    except KeyboardInterrupt:
        print("ecet: interrupted.", file=sys.stderr)
        return 130


def _build_parser() -> ArgumentParser:
    parser = ArgumentParser("ecet", description="What a correct answer really costs, and which configuration to pick.")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    pair: dict[str, Any] = {"action": "append", "default": [], "metavar": ("NAME", "VALUE")}

    def add_command(name: str, handler: Callable[[Namespace], int], description: str) -> ArgumentParser:
        command = subparsers.add_parser(name, help=description, description=description)
        command.set_defaults(handler=handler, parameters=[])
        if name in ("run", "summary", "policy", "compare", "export"):
            help_text = "set a parameter, such as language, max_p95_s, margin, n_resamples, seed or encoding"
            command.add_argument("-p", dest="parameters", nargs=2, help=help_text, **pair)
        if name in ("collect", "show", "review"):
            command.add_argument("study", metavar="STUDY.toml")
        return command

    command = add_command("run", _handle_run, "run the notebooks into a figure set and report; never calls a model")
    command.add_argument("sources", nargs="+", metavar="SOURCE", help=_SOURCE_HELP)
    command.add_argument("--out", metavar="DIR", help="the output directory (default: figures/NAME)")
    command.add_argument("--each", nargs="+", help="one run for each value of a parameter", **pair)
    command.add_argument("--sets", metavar="FILE", help="one run for each table in a TOML file")
    command.add_argument("--notebooks", metavar="DIR", help="run the numbered notebooks in DIR, not the bundled ones")

    command = add_command("summary", _handle_summary, "print the answer and the leaderboard")
    command.add_argument("source", metavar="SOURCE", help=_SOURCE_HELP)
    formats = command.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="print every metric's estimate as CSV instead")
    formats.add_argument("--json", action="store_true", help="print the answer and the leaderboard as JSON instead")

    command = add_command("policy", _handle_policy, "print the cheapest routing policy within the margin of a baseline")
    command.add_argument("source", metavar="SOURCE", help=_SOURCE_HELP)
    command.add_argument("--json", action="store_true", help="print JSON instead")
    command.add_argument("--litellm", type=Path, metavar="FILE", help="also write a LiteLLM configuration in YAML")
    command.add_argument("--no-escalation", action="store_true", help="send each request to one config only")

    help_text = "check for regressions in success and cost; exit with 0 if passed, 1 if failed and 3 if inconclusive"
    command = add_command("compare", _handle_compare, help_text)
    command.add_argument("old", metavar="OLD", help=_SOURCE_HELP)
    command.add_argument("new", metavar="NEW")
    help_text = "the rise in cost per success to tolerate, such as 0.2 or 20%% (default: 0.1)"
    command.add_argument("--fail-above", default="0.1", metavar="SHARE", help=help_text)
    command.add_argument("--json", action="store_true", help="print JSON instead")

    command = add_command("collect", _handle_collect, "call a study's models, or resume doing so; this can spend money")
    command.add_argument("--dry-run", action="store_true", help="estimate the calls and cost, and call nothing")
    command.add_argument("--afresh", action="store_true", help="archive the results so far, and start again")

    command = add_command(
        "show", _handle_show, "print a study's prompts, replies, extracted answers and failure reasons"
    )
    command.add_argument("--failed", action="store_true", help="only the attempts that failed")
    command.add_argument("--config", metavar="NAME")
    command.add_argument("--task", metavar="ID")

    command = add_command("review", _handle_review, "write a blind random sample of replies for a person to grade")
    command.add_argument("file", metavar="FILE", help="ending in .xlsx or .csv")
    command.add_argument("--count", type=int, default=50, help="replies in all (default: 50)")

    command = add_command("export", _handle_export, "write a source's validated attempts table as CSV")
    command.add_argument("source", metavar="SOURCE", help=_SOURCE_HELP)
    command.add_argument("file", metavar="FILE.csv")

    command = add_command("init", _handle_init, "copy the notebooks and a study template into a directory")
    command.add_argument("directory", type=Path, metavar="DIR")
    help_text = "start from a bundled study instead: extraction, rubric, agent or first-article"
    sources = command.add_mutually_exclusive_group()
    sources.add_argument("--study", default="template", help=help_text)
    help_text = "write a study from an OpenTelemetry, OpenInference, Langfuse, LangSmith or LiteLLM export instead"
    sources.add_argument("--from", dest="traces", type=Path, metavar="TRACES", help=help_text)
    command.add_argument("--count", type=int, help="the tasks to sample from TRACES (default: 300)")
    command.add_argument("--language", choices=["en", "zh"], default="en", help="of the notebooks' prose and figures")
    return parser


def _resolve_language(options: Namespace) -> str | None:
    """Return the language of errors: that of `-p`, else the one saved in `--notebooks`."""
    if (language := dict(options.parameters).get("language")) or not getattr(options, "notebooks", None):
        return language
    return workbook.saved_parameters.read_saved_language(Path(options.notebooks))


def _report_errors(handler: Callable[[], int], language: str | None) -> int:
    """Return the exit status of `handler`. Print an expected error as one message in `language`."""
    try:
        return handler()
    except (EcetError, OSError, NotebookFailed) as error:
        reason = error.reason if isinstance(error, EcetError) else next(iter(error.args), None)
        text = reason.text("zh" if language == "zh" else "en") if isinstance(reason, Message) else error
        print(f"ecet: {text}", file=sys.stderr)
        return 1 if isinstance(error, NotebookFailed) else 2


def _print_result(result: object, status: int = 0, end: str = "\n") -> int:
    """Print `result` and return `status`, even if a reader such as `head` has closed the pipe."""
    try:
        print(result, end=end, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def _handle_run(options: Namespace) -> int:
    def run_job(job: workbook.runs.Job) -> int:
        return _print_result(ecet.run(job.source, job.out, notebooks=options.notebooks, **job.parameters))

    if names := [name for name, *values in options.each if not values]:
        raise EcetError(Message("workbook.each_without_values", name=names[0]))
    each = _build_mapping([(name, values) for name, *values in options.each])
    out, sets_path = (text and Path(text) for text in (options.out, options.sets))
    jobs = workbook.runs.list_jobs(options.sources, out, _build_mapping(options.parameters), each, sets_path)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as after Ctrl-C.
    language = _resolve_language(options)
    return max(_report_errors(partial(run_job, job), job.parameters.get("language", language)) for job in jobs)


def _handle_summary(options: Namespace) -> int:
    summary, inputs = workbook.summary, workbook.inputs.load_recorded_inputs(_parse_parameters(options.source, options))
    if not options.csv:
        return _print_result((summary.format_summary_json if options.json else summary.format_summary_text)(*inputs))
    write_csv(summary.estimate_all_metrics(*inputs), buffer := io.StringIO())
    return _print_result(buffer.getvalue(), end="")


def _handle_policy(options: Namespace) -> int:
    if options.litellm and options.litellm.exists():
        raise EcetError(Message("policy.litellm_exists", path=options.litellm))
    attempts, parameters = workbook.inputs.load_inputs(_parse_parameters(options.source, options))
    arguments = workbook.parameters.build_arguments(parameters, ["margin", "max_p95_s", "cost", "tasks", "seed"])
    baseline = parameters.baseline or parameters.current
    policy = ecet.optimize_policy(attempts, baseline=baseline, escalate=not options.no_escalation, **arguments)
    if options.litellm:
        import yaml

        router = policy.to_litellm(options.source, parameters.language)
        options.litellm.write_text(yaml.safe_dump(router, allow_unicode=True, sort_keys=False), "utf-8")
        print(*router["not_expressed"], sep="\n", end="\n" * bool(router["not_expressed"]), file=sys.stderr)
    return _print_result(policy.to_json() if options.json else policy.text(parameters.language))


def _handle_compare(options: Namespace) -> int:
    fail_above = _parse_share(options.fail_above)
    run_parameters = (_parse_parameters(source, options) for source in (options.old, options.new))
    (old, new), parameters = workbook.inputs.load_run_pair(*run_parameters)
    comparison = workbook.comparison.compare_runs(old, new, fail_above, parameters)
    text = comparison.format_json() if options.json else comparison.format_text(parameters.language)
    return _print_result(text, workbook.comparison.EXIT_STATUSES[comparison.result])


def _handle_collect(options: Namespace) -> int:
    report = ecet.collect(options.study, dry_run=options.dry_run, afresh=options.afresh)
    return _print_result(report, 0 if options.dry_run or report.complete else 130 if report.interrupted else 1)


def _handle_show(options: Namespace) -> int:
    filters = {"failed": options.failed, "config": options.config, "task": options.task}
    return _print_result(
        "\n".join(workbook.transcripts.format_transcripts(options.study, **filters)) or "No attempt fits."
    )


def _handle_review(options: Namespace) -> int:
    count = workbook.transcripts.write_review_sheet(options.study, path := Path(options.file), options.count)
    print(f"Wrote {count:,} replies to {options.file}. Write yes or no under `reviewed`, from the top down.")
    return _print_result(f'Then name the sheet on the first line of the study, as in reviews = "{path.name}".')


def _handle_export(options: Namespace) -> int:
    if not options.file.lower().endswith((".csv", ".csv.gz")):
        raise EcetError(Message("workbook.invalid_export_suffix", path=options.file))
    if Path(options.file).exists():
        raise EcetError(Message("workbook.export_exists", path=options.file))
    attempts, _ = workbook.inputs.load_inputs(_parse_parameters(options.source, options))
    write_csv(attempts, Path(options.file))
    return _print_result(f"Wrote {len(attempts):,} attempts to {options.file}")


def _handle_init(options: Namespace) -> int:
    if options.count is not None and (options.count < 1 or not options.traces):
        raise EcetError(Message("traces.invalid_count", count=options.count))
    if options.traces:
        notes = workbook.trace_study.write_trace_study(options.directory, options.traces, options.count or 300)
        return _print_result("\n".join(note.text(options.language) for note in notes))
    paths = workbook.scaffolding.initialize_directory(options.directory, options.study, options.language)
    study, notebooks = options.directory / "study.toml", options.directory / "notebooks"
    heading = format_message("report.copied", options.language, files=len(paths), study=study)
    return _print_result(f"{heading}\n  ecet collect {study} --dry-run\n  jupyter lab {notebooks}")


def _parse_parameters(source: str, options: Namespace) -> workbook.parameters.Parameters:
    return workbook.parameters.validate_command_parameters(source, _build_mapping(options.parameters))


def _parse_share(text: str) -> float:
    """Parse "0.2" or "20%". A bare "20" is rejected, since it could mean 20% or twenty times."""
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        raise EcetError(Message("workbook.invalid_share", value=text)) from None
    if number >= 1 and not text.endswith("%"):
        raise EcetError(Message("workbook.ambiguous_share", value=text, percent=100 * number))
    return number / 100 if text.endswith("%") else number


def _build_mapping(pairs: list) -> dict[str, Any]:
    names = [name for name, _ in pairs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise EcetError(Message("workbook.repeated_parameter", name=repeated[0]))
    return dict(pairs)
