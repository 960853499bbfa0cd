"""Give what real exporters record the names that OpenTelemetry's GenAI conventions have for it."""

from collections.abc import Mapping

from rules.evals.traces.values import Record, decoded, mapping, mappings, prose, text

OPERATION = "gen_ai.operation.name"
ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
# The conventions have no name for these.
SOME_ARGUMENTS, PARENT_FAILED = "some arguments", "parent failed"
ASKS_FOR_TOOLS, WAITS_FOR_USER = "asks for tools", "waits for user"
_RENAMED = {
    "tool_arguments": ARGUMENTS,  # Pydantic AI
    "tool_response": RESULT,
    "gcp.vertex.agent.tool_call_args": ARGUMENTS,  # Google's ADK
    "gcp.vertex.agent.tool_response": RESULT,
    "cost_usd": "gen_ai.usage.cost",  # Claude Code
}
_CLAUDE_DETAILS = {
    "file_path": "file_path",
    "skill_name": "skill",
    "subagent_type": "subagent_type",
}


def conventional(name: str, fields: Record, events: Mapping[str, Record]) -> Record:
    """A span's attributes, with the conventions' names added. `events` has its events' by name."""
    # ADK writes `{}` for what it may not export.
    found = {
        standard: fields[exported]
        for exported, standard in _RENAMED.items()
        if fields.get(exported, "{}") != "{}"
    }
    found |= events.get("gen_ai.client.inference.operation.details", {})
    if name.startswith("claude_code."):
        found |= _claude_code(name, fields)
    elif fields.get("gen_ai.system") == "strands-agents":
        found |= _strands(fields, events)
    elif "gcp.vertex.agent.llm_request" in fields and name == "call_llm":
        found |= _adk_model_call(fields)
    return found | fields


def _adk_model_call(fields: Record) -> Record:
    """The attributes for a model call of an older ADK, which has messages in Gemini's form."""
    request = mapping(decoded(fields.get("gcp.vertex.agent.llm_request")))
    response = mapping(decoded(fields.get("gcp.vertex.agent.llm_response")))
    asked = [
        {"role": message.get("role"), "content": message.get("parts")}
        for message in mappings(request.get("contents"))
    ]
    parts = mappings(mapping(response.get("content")).get("parts"))
    found = {OPERATION: "chat", INPUT: asked, OUTPUT: [{"role": "assistant", "content": parts}]}
    if any("function_call" in part for part in parts):
        return found | {ASKS_FOR_TOOLS: True}
    return found


def _claude_code(name: str, fields: Record) -> Record:
    if name in ("claude_code.tool.execution", "claude_code.tool.blocked_on_user"):
        # A subagent has no span of its own: its work lies under the execution of the call.
        delegates = name.endswith("execution") and fields.get("tool_name") in ("Agent", "Task")
        failed = bool(fields.get("error.type")) or fields.get("decision") == "reject"
        return {
            PARENT_FAILED: failed,
            WAITS_FOR_USER: name.endswith("blocked_on_user"),
            OPERATION: "invoke_agent" if delegates else "",
        }
    if "full_command" in fields:
        return {ARGUMENTS: {"command": fields["full_command"]}}
    if (prompt := text(fields.get("user_prompt"))) and prompt != "<REDACTED>":
        return {INPUT: [{"role": "user", "content": prompt}]}
    details = {
        standard: fields[exported]
        for exported, standard in _CLAUDE_DETAILS.items()
        if exported in fields
    }
    return {SOME_ARGUMENTS: details or None}


def _strands(fields: Record, events: Mapping[str, Record]) -> Record:
    answer = events.get("gen_ai.choice", {}).get("message")
    if fields.get(OPERATION) == "execute_tool":
        return {ARGUMENTS: events.get("gen_ai.tool.message", {}).get("content"), RESULT: answer}
    prompt = events.get("gen_ai.user.message", {}).get("content")
    return {
        INPUT: [{"role": "user", "content": prose(decoded(prompt))}],
        OUTPUT: [{"role": "assistant", "content": prose(decoded(answer))}],
    }
