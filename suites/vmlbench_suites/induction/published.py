"""APE's published scores: the only published table that has all 24 tasks."""

LABEL = "APE (published)"
NOTE = (
    "Published: Zhou et al., ICLR 2023, arXiv 2211.01910, Table 12, read in a third-party "
    "transcription. It is for text-davinci-002, on up to 100 test items and with no such budget. "
    "It gives the best instruction by test accuracy, so it is optimistic, and an echo gets its "
    "100% on rhymes."
)
APE = {
    "active_to_passive": 1.00,
    "antonyms": 0.83,
    "cause_and_effect": 0.84,
    "common_concept": 0.27,
    "diff": 1.00,
    "first_word_letter": 1.00,
    "informal_to_formal": 0.65,
    "larger_animal": 0.97,
    "letters_list": 0.99,
    "negation": 0.83,
    "num_to_verbal": 1.00,
    "orthography_starts_with": 0.68,
    "rhymes": 1.00,
    "second_word_letter": 0.87,
    "sentence_similarity": 0.36,
    "sentiment": 0.94,
    "singular_to_plural": 1.00,
    "sum": 1.00,
    "synonyms": 0.22,
    "taxonomy_animal": 0.66,
    "translation_en-de": 0.82,
    "translation_en-es": 0.86,
    "translation_en-fr": 0.78,
    "word_in_context": 0.62,
}
