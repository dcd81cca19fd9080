"""Shows how far training has come: bars on a terminal, and a line now and then in a log."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress as Bars
from rich.progress import TaskID

from notices.phrasing.drafting.gan.training import CHECKPOINT_EPOCHS, Progress
from notices.phrasing.drafting.recipes import Variant


@contextmanager
def shown(epochs: int) -> Iterator[Progress]:
    console = Console(stderr=True, highlight=False)
    tasks: dict[Variant, TaskID] = {}
    with Bars(console=console, disable=not console.is_terminal) as bars:

        def show(variant: Variant, epoch: int, loss: float) -> None:
            line = f"{variant.name}: epoch {epoch} of {epochs}, loss {loss:.2f}"
            if variant not in tasks:
                tasks[variant] = bars.add_task(line, total=epochs)
            bars.update(tasks[variant], description=line, completed=epoch)
            if not console.is_terminal and epoch % CHECKPOINT_EPOCHS == 0:
                console.print(line)

        yield show
