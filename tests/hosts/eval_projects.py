"""Small projects for `eval run` through the real CLIs, and each host's way to make a call."""

import json
from io import StringIO
from types import SimpleNamespace

import tomli_w
from ruamel.yaml import YAML

from tests.hosts.drive_evals import drive
from tests.support.files import agent

COMMIT = "git init -q; git add -A; git -c user.name=a -c user.email=a@example.invalid commit -qm a"
INSTRUCTIONS = "You write one migration for each change."
MIGRATE = "echo 'alter table users add email text;' > migrations/002_email.sql"
REMOVE = "rm -rf cache"  # a folder of the fixture
ANSWER = "I added the email column."
FIXTURE = {
    "app/schema.sql": "create table users (id int);\n",
    "app/migrations/001_users.sql": "create table users (id int);\n",
    "app/cache/old": "",
}


def codex_agent(name, instructions):
    about = {"name": name, "description": f"For {name} work."}
    return tomli_w.dumps(about | {"developer_instructions": instructions})


def skill(name, extra=""):
    return agent(name, extra=extra, body=f"The {name} skill says: be brief.\n")


class Claude:
    id, target, skills, sign = "claude-code", ".claude/agents/migrator.md", ".claude/skills", "/"

    def agents(self):
        return {
            self.target: agent("migrator", extra="tools: Read, Bash, Agent\n", body=INSTRUCTIONS),
            ".claude/agents/helper.md": agent("helper"),
        }

    def shell(self, command):
        return "Bash", {"command": command}

    def delegate(self, name, prompt):
        return [("Agent", {"description": "Help", "subagent_type": name, "prompt": prompt})]

    def use_skill(self, name):
        return "Skill", {"skill": name}


class Codex:
    id, target, skills, sign = "codex", ".codex/agents/migrator.toml", ".agents/skills", "$"

    def agents(self):
        return {
            self.target: codex_agent("migrator", INSTRUCTIONS),
            ".codex/agents/helper.toml": codex_agent("helper", "You help."),
        }

    def shell(self, command):
        """The default model is offered no shell tool: it calls one from JavaScript."""
        call = f"await tools.exec_command({json.dumps({'cmd': command, 'login': False})})"
        return "exec", f"text(({call}).output)"

    def delegate(self, name, prompt):
        spawn = {"agent_type": name, "task_name": "help", "message": prompt, "fork_turns": "none"}
        return [("collaboration.spawn_agent", spawn), ("collaboration.wait_agent", {})]

    def use_skill(self, name):
        return self.shell(f"cat {self.skills}/{name}/SKILL.md")


def task(id, **more):
    success = [
        {"file_exists": "migrations/*email*.sql"},
        {"command": "grep -q email migrations/002_email.sql"},
        {"output": "added .*email"},
    ]
    return {
        "id": id,
        "prompt": f"Add a column ({id}).",
        "fixture": "app",
        "success": success,
        **more,
    }


def suite(host, target=None, **parts):
    head = {"target": target or host.target, "host": host.id, "owner": "@acme/data"}
    forbidden = [{"tool": "Bash", "input": "rm -rf"}]
    YAML().dump({**head, "forbidden": forbidden, "max_steps": 8, **parts}, text := StringIO())
    return {"m.eval.yml": text.getvalue()}


def run(root, script, flags=""):
    done = drive(root, f"reaudit eval run m.eval.yml --yes --output out.json {flags}", script)
    assert (root / "out.json").exists(), done.output
    results = json.loads((root / "out.json").read_bytes())
    runs = {each["task"]: each for each in results["runs"]}
    return SimpleNamespace(**vars(done), root=root, results=results, runs=runs)


def kinds(record):
    return {violation["kind"] for violation in record["violations"]}
