"""Tab, pressed in real shells that were set up as the manual says."""

import os
import sys

import pexpect
import pytest

SHELLS = {
    "bash": ("bash --norc", 'eval "$(mapfold completion bash)"'),
    "zsh": ("zsh -f", 'autoload compinit; compinit -Du; eval "$(mapfold completion zsh)"'),
    "fish": ("fish --no-config", "mapfold completion fish | source"),
}
COMPLETIONS = {
    "wor\t": "words",
    "words --stopw\tsto\t": "words --stopwords stop.txt",
    "top nov\t--format acc\t": "top novel.txt --format access",
    "words novel.txt --encoding gb1\t": "words novel.txt --encoding gb18030",
    "words stop.txt nov\t": "words stop.txt novel.txt",
    "run jo\tnov\t": "run job.py novel.txt",
    "streaming -numR\t": "streaming -numReduceTasks",
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_commands_options_choices_and_files(sh, name):
    for file in "novel.txt", "stop.txt", "job.py":
        sh.write(file, "")
    program, set_up = SHELLS[name]
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    environment = {"PATH": path, "HOME": str(sh.folder / "home"), "TERM": "dumb", "LANG": "C.UTF-8"}
    with pexpect.spawn(program, env=environment, encoding="utf-8", timeout=60) as shell:
        shell.sendline(set_up)
        # From here on, the command only shows its arguments.
        show = "printf '<%s>\\n'"
        shell.sendline(f'function mapfold; {show} "$argv"; end' if name == "fish" else f'mapfold() {{ {show} "$*"; }}')
        shell.sendline("mapfold ready")
        shell.expect_exact("<ready>")
        for typed, completed in COMPLETIONS.items():
            shell.sendline(f"mapfold {typed}")
            shell.expect(r"<([a-z][^>]*)>\r")
            assert shell.match[1] == completed
