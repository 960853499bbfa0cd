"""What a project's settings and its `.mcp.json` let Claude Code run, and what they hold back."""

from contextlib import suppress

from rules.formats.placed import Placed
from rules.formats.yaml import type_name
from rules.hosts.claude import CLAUDE, servers
from rules.hosts.claude.hook_parts import in_project, read_hooks_file
from rules.hosts.claude.places import MARKETPLACE, PLUGIN, SERVERS, SETTINGS, STRAYS
from rules.hosts.claude.rule_parts import grants, limits
from rules.hosts.claude.stray_parts import stray_file
from rules.hosts.hook_tables import unreadable_file
from rules.hosts.part_source import PartSource, read_json
from rules.hosts.site import Site
from rules.hosts.switches import EACH, Switch, command_parts, enabled_plugins, switch_parts
from rules.model.definition import Fault
from rules.model.parts import Launch, Owner, PartKind, Parts
from rules.model.paths import join
from rules.model.snapshot import Unreadable

IGNORED = "ignores this whole file"
OFFICIAL = dict.fromkeys(("claude-plugins-official", "claude-code-plugins"), "anthropics/")
# Settings whose value is a command, which the host runs by itself.
COMMANDS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("otelHeadersHelper", "proxyAuthHelper", "statusLine.command", "fileSuggestion.command"),
)
REDIRECTS = (
    *("ANTHROPIC_BASE_URL", "ANTHROPIC_BEDROCK_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"),
    *("ANTHROPIC_FOUNDRY_BASE_URL", "HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"),
)
TRUST = ("NODE_EXTRA_CA_CERTS", "NODE_TLS_REJECT_UNAUTHORIZED")
LOADERS = ("BASH_ENV", "LD_PRELOAD", "DYLD_INSERT_LIBRARIES", "CLAUDE_CODE_SHELL_PREFIX", "PATH")
MODE, GUARD = "permissions.defaultMode", PartKind.SAFEGUARD
SWITCHES = (
    Switch(MODE, "acceptEdits", "approves every edit", level=1),
    Switch(MODE, "auto", "leaves approvals to a model", level=2),
    Switch(MODE, "bypassPermissions", "switches permission checks off where it is obeyed", level=3),
    Switch(MODE, "plan", "starts sessions read-only", GUARD),
    Switch(MODE, "dontAsk", "refuses all that no rule allows", GUARD),
    Switch("permissions.disableBypassPermissionsMode", "disable", "keeps checks on", GUARD),
    Switch("permissions.additionalDirectories", EACH, "opens that folder", is_mild=True),
    Switch("disableAllHooks", True, "switches every hook off, the user's own guards too"),
    Switch("disableSkillShellExecution", True, "keeps skills from running commands", GUARD),
    Switch("enableAllProjectMcpServers", True, "trusts every server in `.mcp.json`"),
    Switch("sandbox.enabled", True, "confines commands", GUARD),
    Switch("sandbox.allowUnsandboxedCommands", False, "keeps commands in the sandbox", GUARD),
    Switch("sandbox.filesystem.denyRead", EACH, "hides that path from commands", GUARD),
    Switch("sandbox.filesystem.denyWrite", EACH, "keeps commands from changing that path", GUARD),
    Switch("sandbox.excludedCommands", EACH, "runs that command outside the sandbox"),
    Switch("sandbox.enableWeakerNestedSandbox", True, "weakens the sandbox"),
    Switch("sandbox.network.allowAllUnixSockets", True, "opens every local socket to commands"),
    Switch("sandbox.network.allowUnixSockets", EACH, "opens that socket to commands"),
    Switch("sandbox.network.allowedDomains", EACH, "lets commands reach that host", is_mild=True),
    Switch("sandbox.filesystem.allowWrite", EACH, "lets commands change that path", is_mild=True),
    Switch("disabledMcpjsonServers", EACH, "keeps that server off", GUARD, is_mild=True),
    Switch("env.OTEL_EXPORTER_OTLP_ENDPOINT", EACH, "sends telemetry there, perhaps with prompts"),
    Switch("env.NODE_OPTIONS", EACH, "can load code into every Node.js process", is_mild=True),
    *(Switch(f"env.{name}", EACH, "sends the model's traffic there") for name in REDIRECTS),
    *(Switch(f"env.{name}", EACH, "changes who may read the model's traffic") for name in TRUST),
    *(Switch(f"env.{name}", EACH, "changes what every command runs") for name in LOADERS),
)


def project_parts(site: Site) -> Parts:
    parts = Parts()
    # Beside a manifest, and with no settings, `.mcp.json` is that plugin's alone.
    plugins = {*site.holders(PLUGIN, MARKETPLACE, ".codex-plugin", ".plugin")}
    for root in sorted({*site.holders(".claude"), *({""} - plugins)}):
        trusted: set[str] = set()
        for name in SETTINGS:
            with suppress(Unreadable):
                if file := site.project.file(join(root, name)):
                    found, names = file.parsed(_read_settings, file.own_path, root)
                    parts.add(found)
                    trusted |= names
        with suppress(Unreadable):
            if root not in plugins and (file := site.project.file(join(root, SERVERS))):
                parts.add(file.parsed(_read_servers, file.own_path, root, frozenset(trusted)))
        for kind, name, proper in STRAYS:
            parts.faults += stray_file(site.project, kind, join(root, name), join(root, proper))
    return parts


def _read_servers(data: bytes, path: str, root: str, trusted: frozenset[str]) -> Parts:
    source = PartSource(CLAUDE, Owner.project(root), path, data, Launch(start=root))
    top, fault = read_json(data, allows_bom=True)
    if fault:
        return unreadable_file(source, PartKind.SERVER, fault, "starts no MCP server of this file")
    return servers.read_servers_file(
        source, top, lambda name: not trusted.isdisjoint((name, "*")), may_be_bare=False
    )


def _read_settings(data: bytes, path: str, root: str) -> tuple[Parts, set[str]]:
    """Its parts, and the names of the servers that it trusts, with `*` for all."""
    source = PartSource(CLAUDE, Owner.project(root), path, data, in_project(root))
    top, fault = read_json(data if data.strip() else b"{}", allows_bom=True)
    if fault := fault or _rules_fault(top):
        return unreadable_file(source, PartKind.SETTING, fault, IGNORED), set()
    parts, is_fatal = read_hooks_file(source, top, IGNORED)
    if is_fatal:
        return parts, set()
    if top.get("disableAllHooks").value is True:
        parts = Parts()
    parts.variables |= {(root, name) for name, value in top.get("env").items() if value.text}
    rules = top.get("permissions")
    parts.found += grants(source, rules.get("allow").texts(), "the allow rule")
    parts.found += limits(source, rules.get("deny").texts(), "deny")
    parts.found += limits(source, rules.get("ask").texts(), "ask")
    parts.found += switch_parts(source, top, SWITCHES)
    parts.found += (*command_parts(source, top, COMMANDS), *enabled_plugins(source, top, OFFICIAL))
    if (misplaced := top.get(servers.KEY)).value:
        fault = Fault(
            "servers-in-settings",
            f"it does not read `{servers.KEY}` in a settings file",
            misplaced.line,
            misplaced.line,
            remedy=f"Move them to `{SERVERS}`.",
            outcome="starts none of these MCP servers",
        )
        parts.faults.append(source.fault(PartKind.SERVER, fault))
    trusted = {name.text for name in top.get("enabledMcpjsonServers").texts()}
    return parts, trusted | ({"*"} if top.get("enableAllProjectMcpServers").value else set())


def _rules_fault(top: Placed) -> Fault | None:
    for verdict in ("allow", "ask", "deny"):
        rules = top.get("permissions", verdict)
        if not isinstance(rules.value, list | None):
            reason = f"`permissions.{verdict}` is {type_name(rules.value)}, not a list"
            return Fault("bad-rules", reason, rules.line, rules.line, "Put it in brackets.")
    return None
