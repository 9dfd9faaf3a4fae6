"""The lines that `zengo tag --documents` writes, made as the files are read."""

from functools import partial

from zengo.corpus.io.destinations import Destination
from zengo.corpus.loading.document_files import documents_in
from zengo.tasks.progress import ignore_stage
from zengo.tasks.tagging.base import TaggerBase, predictor_of
from zengo.tasks.tagging.documents.output import plain_label_lists, span_lists, write_documents
from zengo.tasks.tagging.documents.tagging import tagged_documents
from zengo.tasks.tagging.file_io.chunks import FileInput


def write_tagged_documents(tagger: TaggerBase, files: FileInput, output: Destination) -> None:
    """Write each document of some files with the tagger's spans."""
    progress = partial(files.progress or ignore_stage, "tagging")
    documents = documents_in(files.paths, files.read_options, progress)
    tagged = tagged_documents(tagger, documents, files.client)
    has_spans = predictor_of(tagger).label_encoder.scheme is not None
    write_documents(tagged, span_lists if has_spans else plain_label_lists, output, files.paths)
