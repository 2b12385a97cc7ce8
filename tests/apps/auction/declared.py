from llm_bots import Action, Input, Live, register_page


def actions(player):
    if player.has_quit:
        return []
    bid = Action("Bid", {"amount": Input("Your bid", int, min=1, max=99)}, send={"type": "bid"})
    return [bid, Action("Quit", send={"type": "quit"})]


def show(player, data):
    return data.get("error") or f"Highest bid: {data['high']}, by bidder {data['leader']}."


def is_over(player):
    from auction import is_sold

    return is_sold(player.group)


register_page("auction.Bid", live=Live(actions, show, on_load=[{"type": "load"}], is_over=is_over))
register_page("auction.Task", live=Live([Action("Click")], lambda _, n: f"Clicks: {n}", solo=True))
