from vmlbench.backends.embedded.drafts import Drafter


def test_a_draft_is_longer_after_a_longer_match_and_where_a_wrong_guess_costs_less():
    text = list(range(100))
    drafter = Drafter()
    drafter.remember(text)
    drafts = {
        (match, chance): drafter.guess([500, *text[60 - match : 60]], chance)
        for match in (1, 8, 48)
        for chance in (0.1, 0.75)
    }
    assert all(draft == text[60 : 60 + len(draft)] for draft in drafts.values())
    assert [len(draft) for draft in drafts.values()] == [2, 0, 18, 1, 20, 7]
