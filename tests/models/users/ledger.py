"""A plain ledger that applies steps one by one in time order, and the means to send the same steps."""

import json
from fractions import Fraction

from models.events.decode import Decoder
from models.events.keys import key_of
from models.events.kinds import EVENT_KINDS
from models.events.rules import rule_of
from models.events.settings import EventSettings
from models.events.types import Control
from models.users.corporate_actions import CorporateActions
from models.users.description import describe
from models.users.profile import FACT_SIZE, compact, fact_of, needs_compacting

START = 1_700_000_000
DECODE = {kind.name: Decoder(EventSettings()).of(kind) for kind in EVENT_KINDS}
SYMBOLS = ["AAA", "BBB", "CCC", "DDD"]


def timed(steps, gap=60):
    return [{"at": START + gap * nth} | step for nth, step in enumerate(steps)]


def topic_of(step):
    return "controls" if "action" in step else "positions" if "positions" in step else "trades"


def record_of(step, user="u"):
    return step if "action" in step else {"user_id": user, "id": str(step["at"])} | step


def event_of(step, number=0):
    (event,) = DECODE[topic_of(step)](json.dumps(record_of(step)).encode(), f"steps:{number}", 0)
    return event


def arrive(steps):
    """The profile, the symbols and the corporate actions that a store has after the steps, in that order."""
    profile, symbols, actions = b"", {}, CorporateActions()
    for number, step in enumerate(steps):
        event = event_of(step, number)
        if isinstance(event, Control):
            actions.add(rule_of(event))
            continue
        symbols |= {key_of(symbol): symbol for symbol in event.symbols}
        profile += (facts := fact_of(event))
        if needs_compacting(profile, len(facts) // FACT_SIZE):
            profile = compact(profile, actions)
    return profile, symbols, actions


def shown(steps):
    return describe("u", *arrive(steps))


def expected(steps):
    """Positions and watches, from steps in time order."""
    held, watching, account_known = {}, set(), False
    for step in steps:
        symbol, side = step.get("symbol"), step.get("side")
        have = held.get(symbol, 0)
        if "positions" in step:
            held = {each["symbol"]: Fraction(str(each["quantity"])) for each in step["positions"]}
            account_known = True
        elif "action" in step:
            to = step.get("to", symbol)
            held.pop(symbol, None)
            there = held.get(to, 0)
            held[to] = None if None in (have, there) else there + have * Fraction(str(step.get("ratio", 1)))
            if symbol in watching:
                watching = watching - {symbol} | {to}
        elif side in ("watch", "unwatch"):
            watching = watching | {symbol} if side == "watch" else watching - {symbol}
        elif "quantity" not in step:
            held[symbol] = None if side in ("buy", "short") else 0
        elif have is not None:
            after = have + Fraction(str(step["quantity"])) * (1 if side in ("buy", "cover") else -1)
            if side == "sell" and not account_known:
                after = max(after, min(have, 0))
            if side == "cover" and not account_known:
                after = min(after, max(have, 0))
            held[symbol] = after
    return {symbol: size and float(size) for symbol, size in held.items() if size != 0}, sorted(watching)


def random_steps(random, count, rare=0.1):
    """`rare` is the share of each of snapshots, corporate actions and trades without a quantity."""

    def quantity():
        return random.choice(
            [10, 30, 100, 0.1, 0.2, 0.3, round(random.random(), 9), "123456789012.123456789"]
        )

    def step():
        symbol, chance = random.choice(SYMBOLS), random.random() / rare
        if chance < 0.5:
            held = random.sample(SYMBOLS, random.randrange(4))
            sizes = [f"{random.choice(['', '', '-'])}{quantity()}" for _ in held]
            return {"positions": [{"symbol": s, "quantity": q} for s, q in zip(held, sizes, strict=True)]}
        if chance < 1.2:
            return {"action": "split", "symbol": symbol, "ratio": random.choice([2, 1.5, 0.1, 0.25])}
        if chance < 2:
            to = random.choice([other for other in SYMBOLS if other != symbol])
            return {"action": "rename", "symbol": symbol, "to": to, "ratio": random.choice([1, 1, 0.5])}
        side = random.choice(["buy", "buy", "buy", "sell", "sell", "short", "cover", "watch", "unwatch"])
        return {"symbol": symbol, "side": side} | ({"quantity": quantity()} if chance > 3 else {})

    return timed([step() for _ in range(count)], gap=3600)


def bot_steps(random, count, symbols=SYMBOLS):
    """It sells only what it has, and covers only what it is short."""
    held, steps = dict.fromkeys(symbols, 0), []
    for _ in range(count):
        have = held[symbol := random.choice(symbols)]
        if have and random.random() < 0.55:
            side, size = (
                "sell" if have > 0 else "cover",
                random.choice([abs(have), random.randint(1, abs(have))]),
            )
        else:
            short = have < 0 or (not have and symbol == symbols[0] and random.random() < 0.5)
            side, size = "short" if short else "buy", random.randint(1, 100)
        held[symbol] += size if side in ("buy", "cover") else -size
        steps.append({"symbol": symbol, "side": side, "quantity": size})
    return timed(steps, gap=600)
