"""Write a Claude Code session file of several turns, one record at a time."""

from datetime import UTC, datetime, timedelta

from tests.support.traces import save

START = datetime(2026, 1, 1, tzinfo=UTC)


class Session:
    """Each record comes a second after the last, unless `after` or `takes` says otherwise."""

    def __init__(self, agent_id=None, at=0):
        self.records, self.agent_id, self.now, self.calls = [], agent_id, at, 0
        self.children = []

    def add(self, kind, after=1, **fields):
        self.now += after
        own = {"isSidechain": True, "agentId": self.agent_id} if self.agent_id else {}
        when = (START + timedelta(seconds=self.now)).isoformat()
        parent = "p" if self.records else None
        common = {"type": kind, "sessionId": "s1", "parentUuid": parent, "timestamp": when}
        self.records.append(common | own | fields)
        return self

    def user(self, text, after=1, **fields):
        return self.add("user", after, message={"content": text}, **fields)

    def answer(self, text="Done."):
        return self._says({"type": "text", "text": text})

    def ask(self, tool, **arguments):
        self.calls += 1
        return self._says({"type": "tool_use", "id": self.id, "name": tool, "input": arguments})

    def result(self, output="ok", takes=1, failed=False, **details):
        block = {"type": "tool_result", "tool_use_id": self.id, "content": output}
        message = {"content": [block | {"is_error": failed}]}
        return self.add("user", takes, message=message, toolUseResult=details)

    def bash(self, command, takes=1):
        return self.ask("Bash", command=command).result(takes=takes)

    def skill(self, name):
        text = f"Base directory for this skill: /repo/skills/{name.rpartition(':')[2]}\n\nWork."
        return self.ask("Skill", skill=name).result().user(text, isMeta=True)

    def delegate(self, agent, *commands, prompt="Migrate.", kept="file"):
        """`kept` is where the subagent's work is: file, old file, progress, both or nowhere."""
        self.ask("Task", subagent_type=agent, prompt=prompt)
        child = Session(f"a{self.calls}", self.now)
        if kept != "old file":
            child.user(prompt)
        for command in commands:
            child.bash(command)
        if kept in ("progress", "both"):
            for record in child.records:
                data = {"type": "agent_progress", "message": record, "agentId": child.agent_id}
                self.add("progress", 0, data=data, parentToolUseID=self.id)
        if kept in ("file", "old file", "both"):
            self.children.append(child)
        self.now = child.answer().now
        return self.result(agentId=child.agent_id, totalToolUseCount=len(commands))

    def save(self, folder, name="s1"):
        for child in self.children:
            save(folder / f"agent-{child.agent_id}.jsonl", child.records)
        return save(folder / f"{name}.jsonl", self.records)

    @property
    def id(self):
        return f"{self.agent_id or 'main'}-{self.calls}"

    def _says(self, block):
        usage = {"input_tokens": 7, "output_tokens": 3}
        id = f"{self.agent_id} {len(self.records)}"
        return self.add("assistant", message={"id": id, "content": [block], "usage": usage})
