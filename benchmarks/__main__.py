"""Run benchmarks, and write what they print into the docs."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
BLOCK = r"(<!-- benchmark: ({name}) -->\n).*?(<!-- end -->)"


def main() -> None:
    pages = {
        match[2]: page
        for page in sorted((ROOT / "docs").glob("*.md"))
        for match in re.finditer(BLOCK.format(name=r"\w+"), page.read_text("utf-8"), re.DOTALL)
    }
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(pages)}; by default, all")
    for name in parser.parse_args().names or pages:
        if name not in pages:
            parser.error(f"no docs page has a block for {name!r}")
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        output = subprocess.run(
            command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8"
        ).stdout
        print(output, flush=True)
        text = pages[name].read_text("utf-8")
        block = re.search(BLOCK.format(name=name), text, re.DOTALL)
        assert block
        pages[name].write_text(
            f"{text[: block.end(1)]}\n{output.strip()}\n\n{text[block.start(3) :]}", "utf-8"
        )


if __name__ == "__main__":
    main()
