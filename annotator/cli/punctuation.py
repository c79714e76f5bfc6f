"""The `punctuate` command."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from annotator.cli.console import open_optional_project, show_progress
from annotator.cli.options import EncodingOption, FormatOption

app = typer.Typer()


@app.command()
def punctuate(
    file: Path,
    project: Annotated[Path | None, typer.Option(help="Without one, the starter model.")] = None,
    format: FormatOption = None,
    encoding: EncodingOption = None,
) -> None:
    """Print a text with its punctuation corrected, line for line. Records come out as JSONL."""
    from annotator import formats
    from annotator.formats.io.text_files import read_text
    from annotator.training import inference

    gc.set_threshold(200_000)  # millions of small objects are created, without cycles
    is_plain = formats.get_format_name(file, format, encoding=encoding) in ("text", "lines")
    texts = (
        read_text(file, encoding).splitlines(keepends=True)
        if is_plain
        else list(formats.read_records(file, format, encoding=encoding))
    )
    with open_optional_project(project) as opened_project, show_progress() as progress:
        corrected = inference.punctuate(texts, opened_project, progress)
        if is_plain:
            sys.stdout.buffer.writelines(line.text.encode() for line in corrected)
        else:
            formats.get_writer("jsonl")(corrected, sys.stdout.buffer)
