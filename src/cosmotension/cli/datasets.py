"""`cosmotension datasets`."""

import textwrap

from cosmotension.cli.options import Json

_WIDTH = 100


def datasets(json: Json = False) -> None:
    """List the built-in datasets, with their parameters, citations and whether their files are cached.

    Nothing is downloaded. With --json, each file's address and checksum are listed too.

    Example: cosmotension datasets
    """
    from cosmotension.cosmology.downloads import cache_folder
    from cosmotension.cosmology.registry import catalogue
    from cosmotension.report.console import say
    from cosmotension.report.json_output import print_json

    listed = catalogue()
    if json:
        print_json({"cache": str(cache_folder()), "datasets": listed})
        return
    for each in listed:
        files = "built in" if not each.files else "cached" if each.cached else "downloaded on first use"
        say(f"{each.name}: {each.summary} ({files})")
        lines = {
            "needs": ", ".join(each.parameters),
            "adds": ", ".join(each.nuisance),
            "overlaps": ", ".join(each.overlaps),
            "cite": each.citation,
        }
        for label, text in lines.items():
            if text:
                say(textwrap.fill(text, _WIDTH, initial_indent=f"  {label:9}", subsequent_indent=" " * 11))
        say()
    say(f"Files are kept in {cache_folder()}. COSMOTENSION_DATA names another folder.")
