"""The common tool names that judging relies on. `tools` gives every host's calls these names."""

SHELL = "Bash"
EDIT = "Edit"
DELEGATION = "Agent"
WAIT = "Wait"
# Tools of one kind stand in for each other in a reference path.
KINDS = {"Read": "look", "Grep": "look", "Glob": "look", "Write": "edit", EDIT: "edit"}
# How a host organises work says nothing about the path, unless the reference names it.
HOUSEKEEPING = {
    *(DELEGATION, "Skill", WAIT, "TodoWrite", "ToolSearch", "tool_search", "close_agent"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskStop", "mark_task_complete"),
}
