"""What someone who reviews a change to a skill must not miss."""

from skillpm.model.scripts import is_script
from skillpm.model.tree import SKILL_MD, Tree, same


def review(old: Tree, new: Tree) -> list[str]:
    notes = [
        f"{'changed' if path in old else 'new'} script: {path}"
        for path, file in sorted(new.items())
        if not same(old.get(path), file) and is_script(path, file)
    ]
    if not same(old.get(SKILL_MD), new.get(SKILL_MD)) and SKILL_MD in new:
        from skillpm.model.skill import skill_of

        before, after = skill_of(old).tools, skill_of(new).tools
        if before is not None and after is None:
            notes.append("wider allowed-tools: the list was removed")
        # Where there was no list, some hosts allowed everything, but others take a list as approval in advance.
        elif added := [tool for tool in after or () if tool not in (before or ())]:
            notes.append(f"wider allowed-tools: adds {', '.join(added)}")
    return notes
