"""The shell reader. Each script's commands are what Bash would run."""

import subprocess
import sys

import pytest

from rules.formats.shell import ExpansionKind, Nesting, read_shell


def spelt(text):
    script = read_shell(text)
    assert script.problem is None
    return [[word.text for word in command.words] for command in script.commands if command.words]


def named(text, name):
    (found,) = [command for command in read_shell(text).commands if command.name == name]
    return found


@pytest.mark.parametrize(
    "text",
    [
        "git push",
        "a && git push || b; c & d",
        "a | git push |& b",
        "(cd x; { git push; })",
        "! git push",
        "if a; then b; elif c; then git push; fi",
        "for x in $(git push); do a; done",
        "for ((i = 0; i < 2; i++)); do git push; done",
        "until git push; do a; done",
        "case $x in a) git push ;; esac",
        "f() { git push; }",
        "[[ -n $(git push) ]]",
        'echo "a $(git push) b"',
        "echo `a` `git push`",
        "echo `echo \\`git push\\``",
        "echo ${x:-$(git push)}",
        "echo $((1 + $(git push)))",
        "cat <(git push)",
        "x=$(git push)",
        "export x=$(git push)",
        "x=(a # don't\n$(git push))",
        "a > $(git push)",
        "A=1 git 2>/dev/null push >x",
        "git 2>&- push",
        "'g'i\"t\" \\p\\ush",
        "$'\\x67it' $'p\\165sh'",
        "git \\\n  pu\\\nsh",
        "a\r\ngit \\\r\n push\r\n",
        "echo é😀; git push",
        "sh -c 'git push'",
        "/bin/bash -o pipefail -lc \"a; sh -c 'git push'\" name",
        "eval git push",
        "eval 'a; git' push",
        "trap 'git push' EXIT",
        "env -u A B=1 git push",
        "env -S 'git push'",
        "sudo -Eu root -- timeout -s KILL 5 nohup nice -n1 command git push",
        "su - root -c 'git push'",
        "flock -w 1 lock git push",
        "time git push",
        "watch -n 5 'git push'",
        "a | xargs -n 1 -I{} git push",
        "find . -exec a {} + -exec git push \\;",
        "sh <<'E'\na\ngit push\nE",
        "sudo bash -s <<-E\n\tgit push\n\tE",
        "cat <<E | sh && a\ngit push\nE",
        "bash <<< 'git push'",
        "echo 'git push' | sh",
        "printf 'a\\ngit push\\n' | sh",
        # The grammar misreads each of these.
        "a | b | c\ngit push > log",
        "a | b | c # x\ngit push > log",
        "a\n\\git push",
        "cat <<E >f; git push\nx\nE",
        "cat <<A <<B\na\nA\nb\nB\ngit push",
        "cat <<E\n  $(git push)\nE",
        "cat <<E\nit's `git push`\nE",
        "$A/$B/c; git push",
        "test a == b; git push",
        "a <> f; git push",
    ],
)
def test_a_command_is_found_wherever_it_stands(text):
    assert spelt(text).count(["git", "push"]) == 1


@pytest.mark.parametrize(
    "text",
    [
        "echo git push",
        "echo '$(git push)' \"\\$(git push)\"",
        "a # git push",
        "cat <<'E'\n$(git push)\nE",
        "cat > f <<E\ngit push\n\\$(git push)\nE",
        "cat <<E\ngit push",
        "a -m \"$(cat <<'E'\nit's (why\ngit push\nE\n)\"",
        "python3 <<E\ngit push\nE",
        "sh script <<E\ngit push\nE",
        "command -v git push",
        "bash -n -c 'git push'",
    ],
)
def test_data_is_no_command(text):
    assert ["git", "push"] not in spelt(text)


def test_words_have_values_sources_and_places():
    text = "é=; A+='x y' run 'a b'\"c\" \"$HOME/x\" ${1:-z}$(id) *.md '*'"
    command = named(text, "run")
    assert [(each.name, each.value.value) for each in command.assignments] == [("A", "x y")]
    literal, quoted, bare, glob, star = command.arguments
    assert (literal.value, literal.source) == ("a bc", "'a b'\"c\"")
    assert (quoted.value, quoted.text, quoted.may_split) == (None, "$HOME/x", False)
    assert [(each.kind, each.name, each.is_quoted) for each in bare.expansions] == [
        (ExpansionKind.PARAMETER, "1", False),
        (ExpansionKind.COMMAND, "", False),
    ]
    assert (bare.may_split, glob.is_pattern, star.is_pattern) == (True, True, False)
    for each in (*command.words, *bare.expansions):
        assert text[each.start : each.end] == each.source


def test_places_inside_a_quoted_script_are_the_outer_texts():
    text = 'sh -c "echo \\"a\\"; git push"'
    command = named(text, "git")
    assert text[command.start : command.end] == "git push"
    assert (command.nesting, command.parent.name) == (Nesting.SCRIPT, "sh")


@pytest.mark.parametrize(
    ("text", "name"),
    [("/usr/bin/git", "git"), ('"$ROOT"/bin/x', "x"), ("$X", None), ("gi?", None), ("A=1", "")],
)
def test_a_name_is_the_program_without_its_folder(text, name):
    assert read_shell(text).commands[0].name == name


def test_redirections():
    command = named("{ a 2>>log <in <<E; } >out\n$x\nE", "a")
    assert [(r.descriptor, r.operator, r.target.text) for r in command.redirections] == [
        ("", ">", "out"),
        ("2", ">>", "log"),
        ("", "<", "in"),
        ("", "<<", "$x\n"),
    ]


def test_a_place_in_a_pipeline():
    text = "a && curl u 2>e | tee f | sudo bash -s x; b"
    shell = named(text, "bash")
    assert [each.name for each in shell.upstream()] == ["tee", "curl"]
    assert (shell.runs_its_input, shell.hides_script, shell.is_piped) == (True, True, False)
    assert [named(text, name).is_piped for name in ("a", "curl", "b")] == [False, True, False]
    assert not named("echo a | sh", "sh").hides_script


def test_a_substitution_knows_its_command():
    for text in ('bash -c "$(curl u)"', "bash <(curl u)"):
        download = named(text, "curl")
        assert (download.nesting, download.parent.name) == (Nesting.SUBSTITUTED, "bash")


@pytest.mark.parametrize(
    "text",
    [
        "echo 'a",
        "a |",
        "if a; then b",
        "a; done",
        "echo `a",
        "cat <<E\n$(a\nE",
        "sh -c 'if'",
        pytest.param("$(" * 3000 + ")" * 3000, id="substitutions"),
        pytest.param("(" * 3000 + "a; b" + ") " * 3000, id="subshells"),
        pytest.param("sudo " * 3000, id="wrappers"),
        pytest.param("a" * 300_000, id="long"),
    ],
)
def test_what_cannot_be_parsed_says_so(text):
    assert 0 <= read_shell(text).problem.offset < len(text)


def test_the_parser_is_imported_only_when_a_script_is_read():
    check = "import sys, rules.formats.shell; sys.exit('tree_sitter' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
