import subprocess
import sys

from django.core.management import get_commands, load_command_class


def test_help_describes_every_command_and_starts_no_app():
    code = "import sys; from config.command import main; main(); assert 'django' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True, check=True)
    ours = {name: app for name, app in get_commands().items() if app.startswith("notices.")}
    assert "ingest" in ours
    for name, app in ours.items():
        assert f"{name} {load_command_class(app, name).help}" in " ".join(done.stdout.split())
