"""The `%%peakmark` magic. As a program, this installs a Jupyter kernel that has it."""

import argparse
import ast
import contextlib
import os
import shutil
import sys
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

from peakmark.binary import PeakmarkError, find_binary
from peakmark.measuring import measure


def _compile(shell: Any, cell: str) -> tuple[CodeType, CodeType]:
    """The statements, and the expression that ends them."""
    # The magic's own line, and the blank ones that IPython drops, keep the others' numbers right.
    skipped = cell[: len(cell) - len(cell.lstrip())].count("\n")
    source = "\n" * (1 + skipped) + shell.transform_cell(cell)
    file = shell.compile.cache(source, len(shell.history_manager.input_hist_raw) - 1)
    tree = shell.transform_ast(shell.compile.ast_parse(source, file))
    last = tree.body.pop().value if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    result = ast.fix_missing_locations(ast.Expression(last or ast.Constant(None)))
    return shell.compile(tree, file, "exec"), shell.compile(result, file, "eval")


def add_magic(shell: Any) -> None:
    usage_error = import_module("IPython.core.error").UsageError

    def show(block: measure, name: str) -> None:
        if hasattr(block, "peak_bytes"):
            print(block)
            shell.user_ns.update({name: block} if name else {})

    def peakmark(line: str, cell: str) -> object:
        """Run the cell, and show the most memory that it took and who held that.

        `%%peakmark NAME` also keeps the figures in that variable, as `peakmark.measure` has them.
        """
        name = line.strip()
        if name and not name.isidentifier():
            raise usage_error(f"%%peakmark takes only a variable's name, not {name!r}.")
        statements, result = _compile(shell, cell)
        block = measure()
        with contextlib.ExitStack() as stack:
            stack.callback(show, block, name)
            try:
                stack.enter_context(block)
            except PeakmarkError as error:
                raise usage_error(str(error)) from None
            exec(statements, shell.user_global_ns, shell.user_ns)
            return eval(result, shell.user_global_ns, shell.user_ns)

    shell.register_magic_function(peakmark, "cell")


def _install_kernel(name: str) -> None:
    kernels = import_module("ipykernel.kernelspec")
    manager = import_module("jupyter_client.kernelspec").KernelSpecManager()
    title = f"Python ({name})"
    kernel = kernels.make_ipkernel_cmd(extra_arguments=["--ext=peakmark"])
    spec = {"argv": [find_binary(), "host", "--", *kernel], "display_name": title}
    # That may be the only way to this package.
    paths = {"PYTHONPATH": os.environ["PYTHONPATH"]} if "PYTHONPATH" in os.environ else {}
    folder = Path(kernels.write_kernel_spec(overrides=spec | {"env": paths}))
    try:
        place = manager.install_kernel_spec(str(folder), name, user=True)
    finally:
        shutil.rmtree(folder.parent)
    print(f'Choose the kernel "{title}", and start a cell with %%peakmark. It is in {place}.')


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m peakmark.notebook",
        description="Install a Jupyter kernel for this user that runs this Python under peakmark.",
    )
    parser.add_argument("--name", default="peakmark", help="one for each environment [peakmark]")
    try:
        _install_kernel(parser.parse_args().name)
    except ImportError as error:
        sys.exit(f"peakmark: {error}. Install it with: {sys.executable} -m pip install ipykernel")
    except (ValueError, OSError) as error:
        sys.exit(f"peakmark: {error}")


if __name__ == "__main__":
    main()
