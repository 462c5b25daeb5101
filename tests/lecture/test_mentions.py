import pytest

from streamssl import Labeler
from streamssl.features.mentions import Mention
from streamssl.messages import Document


def mention(marked, **fields):
    """The target is between square brackets."""
    target = marked.index("["), marked.index("]") - 1
    return {
        "id": marked,
        "text": marked.replace("[", "").replace("]", ""),
        "target": target,
    } | fields


def test_terms_say_what_stands_where():
    tags = ("PRP", "VBD", "IN", "NNP", "NNP", ".")
    terms = set(Mention(Document(**mention("She lived in [New York] .", pos=tags))).terms())
    assert {"last=york", "0=new", "0=york", "-1=in", "-2-1=lived in", "+1=.", "+2=$"} <= terms
    assert {"tag-1=in", "tag+0=nnp", "tag+1=."} <= terms


def test_the_topic_counts_for_a_word_but_not_for_a_name():
    word, name = (
        Mention(Document(**mention(f"Rivers rose fast and broke the [{target}]"))).terms()
        for target in ("bank", "Aswan")
    )
    assert "rivers" in word
    assert "rivers" not in name


@pytest.mark.parametrize("encoder", ["wordllama", "words"])
def test_two_mentions_in_one_text_get_their_own_labels(encoder):
    labeler = Labeler(encoder=encoder, method="harmonic")
    labeler.add(
        [
            mention("Yesterday Mr [Jones] said that he lives in Madrid now", label="person"),
            mention("Yesterday Mr Jones said that he lives in [Madrid] now", label="place"),
            person := mention("Today Mr [Smith] said that he works in Lisbon now"),
            place := mention("Today Mr Smith said that he works in [Lisbon] now"),
        ]
    )
    assert labeler.get(person["id"]).label == "person"
    assert labeler.get(place["id"]).label == "place"
