"""Judges a run by its topics alone. It imports nothing of firstseen's.

Records have `value`, `key`, `headers`, `timestamp` and `partition`. A value is JSON with a unique
`id`, and a `story` that it shares with its planted copies.
"""

import json
from collections import Counter


def _identify(records):
    documents = (json.loads(each.value) for each in records)
    return [(document["id"], document["story"]) for document in documents]


def check(sent, published, dropped):
    """Each kind of violation, with the ids or stories that show it. Lists are in offset order."""
    inputs, winners, losers = _identify(sent), _identify(published), _identify(dropped)
    original = {name: each for (name, _), each in zip(inputs, sent, strict=True)}
    place = {name: at for at, (name, _) in enumerate(inputs)}
    story_of_winner = dict(winners)
    outcomes = Counter(name for name, _ in winners + losers)
    wins = Counter(story for _, story in set(winners))
    parents = [dict(each.headers).get("firstseen.parent", b"").decode() for each in dropped]

    altered, reordered, last = [], [], {}
    for (name, _), each in zip(winners, published, strict=True):
        if original.get(name) != each:
            altered.append(name)
        elif place[name] < last.get(each.partition, -1):
            reordered.append(name)
        last[each.partition] = place.get(name, -1)

    return {
        "lost": [name for name in original if not outcomes[name]],
        "published twice": [name for name, count in outcomes.items() if count > 1],
        "groups with no winner": sorted({story for _, story in inputs} - wins.keys()),
        "groups with several winners": [story for story, count in wins.items() if count > 1],
        "drops whose parent is not their group's in the output": [
            name
            for (name, story), parent in zip(losers, parents, strict=True)
            if story_of_winner.get(parent) != story
        ],
        "altered": altered,
        "out of order": reordered,
    }
