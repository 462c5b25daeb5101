"""Which documents' links and replies a batch has touched."""

from streamssl.engine.ledger import Batch, Ledger
from streamssl.graph.edges import Edges
from streamssl.graph.links import Links


def relink(links: Links, edges: Edges, ledger: Ledger, batch: Batch) -> None:
    """Draw the edges anew for each document that links, or is linked to, by a name that changed."""
    own = {*batch.renamed, *batch.deleted.values()}
    names, nodes = set(own), set(batch.deleted)
    for node in batch.deleted:
        names |= links.declare(node, (), None)
    for node, document in batch.written.items():
        if document.links or document.reply_to or node in links.outgoing:
            names |= links.declare(node, document.links, document.reply_to)
            nodes.add(node)
    if links.outgoing or names:
        arrived = {document.id for document in batch.written.values()}
        nodes.update(node for name in links.wanted(own | arrived) for node in ledger.holders(name))
        nodes.update(node for node in batch.written if batch.renamed)
        names_of = {node: ledger.names(node) for node in sorted(nodes)}
        links.connect(edges, names_of, names | arrived, ledger.resolve)
