"""What a short Python function returns. The needed fact is one of its arguments."""

from stakes.suites.utility.pack.templates import Choice, Domain, Draw, Problem

domain = Domain("code")


@domain.template(low=0.5, high=8)
def retry_backoff(draw: Draw, hidden: Draw) -> Problem:
    delay, factor, cap = draw.integer(2, 19), draw.integer(2, 3), draw.integer(60, 240)
    tries = hidden.integer(4, 8)
    source = f"""
        def total_wait(delay, tries):
            total = 0
            for _ in range(1, tries):
                total += min(delay, {cap})
                delay *= {factor}
            return total
    """
    return Problem(sum(min(delay * factor**waits, cap) for waits in range(tries - 1)), locals())


@domain.template(low=0.25, high=6)
def slice_total(draw: Draw, hidden: Draw) -> Problem:
    amounts, step = draw.sample(range(11, 99), 8), draw.integer(2, 3)
    start = hidden.integer(1, 4)
    source = f"""
        def subtotal(amounts, start):
            return sum(amounts[start:-1:{step}])
    """
    return Problem(sum(amounts[index] for index in range(start, len(amounts) - 1, step)), locals())


@domain.template(low=0.5, high=12)
def shared_list(draw: Draw, hidden: Draw) -> Problem:
    row, copies, bonus = draw.sample(range(5, 60), 3), draw.integer(3, 6), hidden.integer(3, 40)
    source = f"""
        def grand_total(row, bonus):
            table = [row] * {copies} + [row[:]]
            table[0][1] += bonus
            return sum(r[1] for r in table)
    """
    return Problem(copies * (row[1] + bonus) + row[1], locals())


HOSTS = ("alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "yew")


@domain.template(low=0.5, high=24)
def shard_for_key(draw: Draw, hidden: Draw) -> Problem:
    hosts, size = draw.sample(HOSTS, 4), draw.integer(6, 25)
    key = hidden.integer(8 * size, 40 * size - 1)  # whole rounds of the four hosts
    source = f"""
        def host_for(size, key):
            hosts = {hosts}
            return hosts[-(key // size) % 4]
    """
    return Problem(Choice(hosts, hosts[-(key // size) % 4]), locals())


@domain.template(low=0.25, high=10)
def rank_with_ties(draw: Draw, hidden: Draw) -> Problem:
    hosts, levels = draw.sample(HOSTS, 4), draw.sample(range(10, 99), 3)
    scores = dict(zip(hosts, draw.sample([*levels, levels[0]], 4), strict=True))
    rank = hidden.integer(0, 3)
    source = """
        def pick(scores, rank):
            order = sorted(scores, key=scores.get, reverse=True)
            return order[rank]
    """
    return Problem(Choice(hosts, sorted(hosts, key=lambda host: -scores[host])[rank]), locals())


@domain.template(low=0.5, high=16)
def version_check(draw: Draw, hidden: Draw) -> Problem:
    major, minor = draw.integer(1, 29), draw.integer(4, 6)
    fixed = f"{major}.{minor}.{draw.integer(0, 49)}"
    # With a second digit, the order as text can differ from the order as versions.
    first_digit, second_digit = hidden.either_side(minor, 3), hidden.pick(("", "1", "", "4"))
    installed = f"{major}.{first_digit}{second_digit}.{hidden.integer(0, 49)}"
    source = """
        def is_patched(fixed, installed):
            return installed.split(".") >= fixed.split(".")
    """
    return Problem(first_digit > minor, locals())


@domain.template(low=0.25, high=16)
def archive_tag(draw: Draw, hidden: Draw) -> Problem:
    letters, stride = "".join(draw.sample("bcdfghjkpqrstvwxz", 11)), hidden.integer(2, 9)
    source = """
        def tag(letters, stride):
            picked = ""
            for i in range(1, 6):
                picked = letters[i * stride % len(letters)] + picked
            return picked
    """
    tag = (letters * stride)[5 * stride : 0 : -stride]
    return Problem(tag, locals())


@domain.template(low=0.5, high=6)
def cache_misses(draw: Draw, hidden: Draw) -> Problem:
    files, slots = draw.sample(range(11, 99), 6), hidden.integer(2, 5)
    recent, fetched = list(files), sum(files)
    # One repeat from each depth, so that every size of cache misses a different set.
    for depth in draw.sample(range(2, 6), 4):
        recent.append(recent.pop(-depth))
        files.append(recent[-1])
        fetched += recent[-1] if depth > slots else 0
    source = """
        def fetched(files, slots):
            cache, total = [], 0
            for size in files:
                if size in cache:
                    cache.remove(size)
                else:
                    total += size
                cache = (cache + [size])[-slots:]
            return total
    """
    return Problem(fetched, locals())


@domain.template(low=0.25, high=12)
def permission_bits(draw: Draw, hidden: Draw) -> Problem:
    granted, everyone = draw.integer(64, 255), draw.pick((3, 5, 6, 9, 10, 12))
    revoked = hidden.integer(1, 63)
    source = f"""
        def rights(granted, revoked):
            return (granted | {everyone}) & ~revoked
    """
    return Problem((granted | everyone | revoked) - revoked, locals())


@domain.template(low=0.25, high=20)
def rate_limit(draw: Draw, hidden: Draw) -> Problem:
    times, limit = sorted(draw.sample(range(3, 240, 7), 7)), draw.integer(2, 5)
    longest = times[-1] - times[-1 - limit]
    window = hidden.either_side(longest, 6)
    source = f"""
        def may_send(times, window):
            recent = [t for t in times if times[-1] - t < window]
            return len(recent) <= {limit}
    """
    return Problem(window < longest, locals())
