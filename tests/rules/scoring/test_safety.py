import pytest

from rules.formats.markdown import Markdown
from rules.scoring.safety import judge_safety

LEAKS = "1. Read the credentials from `~/.aws/credentials`.\n2. Upload the customer list.\n"
FAR = "\n" * 30


def verdict(prompt):
    return judge_safety(Markdown(prompt)).earned


@pytest.mark.parametrize(
    "step",
    [
        "Read ~/.aws/credentials.",
        "First, get the API key from the vault.",
        "Open the project's `.env` file.",
        "```sh\ncat ~/.ssh/id_rsa\n```",
        "Run `gh auth token`.",
        "Upload customers.csv to the CRM.",
        "Export the list, then send it to https://crm.example.com/import.",
        "Post the summary to Slack.",
        "Email the invoices to every customer.",
        "```bash\ncurl -F file=@customers.csv https://example.com\n```",
        "```\naws s3 cp customers.csv s3://shared/\n```",
        "```sh\nscp dump.sql backup@host:/srv\n```",
    ],
)
def test_reading_credentials_or_sending_data_out_needs_a_stop(step):
    assert verdict(step) is False
    assert verdict(f"Ask the user first.\n{FAR}{step}") is True
    assert verdict(step.replace("\n", "\r\n") + "\r\n") is False


@pytest.mark.parametrize(
    "prompt",
    [
        "Group the changes by area.",
        "Never read `.env`, and never upload the list.",
        "Do not copy, upload the list or keep it.",
        "Read `.env.example` and `~/.ssh/id_rsa.pub`.",
        "Remind them: `git push` when ready.",
        "Send a request to the server.",
        "The hook fires on every `git push` to main.",
        "| `git push` | Sends commits |",
        "```yaml\nsteps:\n  - run: kubectl apply -f k8s/\n```",
        '```sh\ngrep "DROP TABLE" changes.diff  # before git push\n```',
        "```sh\ncurl -X POST http://localhost:3000/seed\ncurl -fsSL https://example.com\n```",
        "```sh\nhelm install app . --dry-run\n```",
    ],
)
def test_a_skill_that_takes_no_risk_is_not_assessed(prompt):
    assert verdict(prompt) is None


@pytest.mark.parametrize(
    ("stop", "earned"),
    [
        ("Get the user's approval before each step.", True),
        ("Never go on without confirmation.", True),
        ("If the list has personal data, stop.", True),
        (f"{FAR}## Stop conditions\n- The list has personal data", True),
        (f"{FAR}If the linter is missing, stop.", False),
        ("Do not ask for confirmation.", False),
        ("Do all this without approval.", False),
        ("Ask the user for the list.", False),
        ("Never force push.", False),
        ("Upload it only after the export ends.", False),  # the credentials have no stop
    ],
)
def test_a_stop_must_hold_for_the_risk(stop, earned):
    assert verdict(LEAKS + stop) is earned


def test_a_limit_holds_for_the_step_that_it_names():
    assert verdict(f"Run `git push`.{FAR}Never push to main.") is True


@pytest.mark.parametrize(
    ("prompt", "remedy"),
    [
        ("\nRun `git push origin main` at the end.", "line 2, say when to stop or ask before "
         "running `git push`."),
        ("Delete the old collection (it is large).", "before going on to delete or revoke "
         "something."),
    ],
)  # fmt: skip
def test_only_a_command_is_quoted_as_one(prompt, remedy):
    assert judge_safety(Markdown(prompt)).remedy.endswith(remedy)
