"""Toy reads `.toy/helpers/*.md` and `.toy/tricks/NAME/SKILL.md`. Of namesakes, the first wins."""

from collections import defaultdict
from dataclasses import replace

from rules.formats import faults
from rules.formats.frontmatter import cut
from rules.formats.yaml import STRICT, parse_yaml
from rules.hosts.bad_values import bad_value, way_out
from rules.hosts.host import Budget, FieldFault, Flaw, Host
from rules.hosts.layout import Layout
from rules.hosts.verdict import Verdict, judge_file
from rules.model.definition import SKILL_FILE, Document, Kind, Scope, Status
from rules.model.fleet import Clash, Loaded
from rules.model.paths import join
from rules.model.words import nearest

HELPERS, TRICKS = ".toy/helpers", ".toy/tricks"


def read(data):
    if not (parts := cut(data.decode(errors="replace"))):
        return Verdict(Document(data), (faults.no_frontmatter(data),))
    parsed = parse_yaml(parts.yaml, STRICT, 2)
    document = Document(data, parsed.fields, parts.body, parts.body_line)
    if parsed.error:
        return Verdict(document, (faults.bad_yaml(data, parsed.error),))
    absent = [key for key in ("name", "description") if not isinstance(document.get(key), str)]
    if absent:
        return Verdict(document, tuple(faults.missing_key(document, key) for key in absent))
    return Verdict(document, name=document.get("name"), description=document.get("description"))


class Toy(Host):
    id = "toy"
    rank = 90
    layout = Layout(
        folders=(".toy",),
        signs=(".toy",),
        homes={Kind.AGENT: (HELPERS,), Kind.SKILL: (TRICKS,)},
        user_paths=(HELPERS, TRICKS),
    )

    def load(self, site):
        def view(start, roots):
            places = [(site.project, root) for root in roots]
            if site.user:
                places.append((site.user, ""))
            return self._settle(d for tree, root in places for d in self._find(tree, root))

        return site.from_each_start((".toy",), view)

    def _find(self, tree, root):
        files = [(Kind.AGENT, f) for f in tree.walk(join(root, HELPERS)) if f.name.endswith(".md")]
        files += [(Kind.SKILL, f) for _, f in tree.in_subfolders(join(root, TRICKS), SKILL_FILE)]
        for kind, file in files:
            yield judge_file(file, read).define(file, self.id, kind, tree.scope, root)

    def _settle(self, found):
        result, named = Loaded(), defaultdict(list)
        for definition in found:
            if definition.is_sound:
                named[definition.kind, definition.name].append(definition)
            else:
                result.definitions.append(definition)
        for (kind, name), (winner, *rest) in named.items():
            members = (winner, *(replace(d, status=Status.SHADOWED) for d in rest))
            result.definitions += members
            if rest:
                type = "collision" if rest[0].scope is winner.scope else "shadow"
                result.clashes.append(Clash(self.id, kind, name, type, members, winner))
        return result

    def member(self, site, file):
        kind = Kind.SKILL if file.name == SKILL_FILE else Kind.AGENT
        return judge_file(file, read).define(file, self.id, kind, Scope.COLLECTION, "")

    def budget(self, kind):
        return Budget(400, "characters", "Toy forgets the rest")

    def known_keys(self, kind):
        return self.facts["keys"]

    def field_faults(self, definition, config):
        mood, moods = str(definition.document.get("mood", "calm")), self.facts["moods"]
        if mood not in moods:
            meant = nearest(mood, moods, cutoff=0.7)
            message = f"Toy has no such mood. {way_out(meant, moods)}"
            yield FieldFault(Flaw.BAD_VALUE, bad_value(definition, "mood", message, meant))


HOST = Toy()
