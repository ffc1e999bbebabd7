//! Beam search for the most probable replacements of a span.

use anyhow::Result;
use burn::tensor::activation::sigmoid;
use postedit_qe::{Candidate, InfillRequest};
use postedit_text::{Sentence, Tokenization, is_unspaced};

use super::lexicon::WordFilter;
use super::{DominantScript, InfillingModel, MAX_GENERATED_SUBWORDS, Prompt};
use crate::attention::Attention;
use crate::batching::{create_index_tensor, to_vec};

const BEAM_WIDTH: usize = 6;
const MAX_CANDIDATES: usize = 5;
/// Candidates below this probability are mostly invalid.
const MIN_PROBABILITY: f32 = 0.006;
/// The minimum probability of a candidate with an unknown or repeated word. Rare words and "that
/// that" can be valid.
const MIN_SUSPICIOUS_PROBABILITY: f32 = 0.2;
/// A hypothesis may not end if continuing its last word is this many times more probable.
const MAX_CONTINUATION_ODDS: f32 = 3.0;

#[derive(Clone)]
struct Hypothesis {
    ids: Vec<u32>,
    p: f32,
    /// The index of the prompt token that predicts the next subword.
    query: usize,
}

pub fn run_beam_search(
    model: &InfillingModel,
    request: &InfillRequest,
    should_continue: &dyn Fn() -> bool,
) -> Result<Option<Vec<Candidate>>> {
    let InfillingModel {
        config,
        tokenizer,
        encoder,
        network,
        lm_head,
        lexicons,
    } = model;
    let script = DominantScript::detect(request.pair.target.text());
    let Some(script) = script.filter(|_| !request.pair.source.is_empty()) else {
        return Ok(Some(Vec::new()));
    };
    let vocabulary = lm_head.get_or_load_vocabulary(script, tokenizer)?;
    let mut prompt = Prompt::new(request, &[], tokenizer)?;
    let mut attention = Attention::with_kv_cache(encoder.encoder_config().num_attention_heads);
    let mut beam = vec![Hypothesis {
        ids: Vec::new(),
        p: 1.0,
        query: prompt.first_query,
    }];
    let (mut candidates, mut encoded_count) = (
        CandidateSet::new(request, lexicons.create_word_filter(&request.pair)),
        0,
    );
    while !beam.is_empty() {
        if !should_continue() {
            return Ok(None);
        }
        let new_tokens = &prompt.tokens[encoded_count..];
        let can_attend =
            |query_index, key_index| prompt.can_attend(encoded_count + query_index, key_index);
        let state = network.encode(
            config,
            encoder,
            new_tokens.iter(),
            attention.with_next_tokens(new_tokens.len(), can_attend, encoder.device()),
        )?;
        let queries = create_index_tensor(
            beam.iter()
                .map(|hypothesis| hypothesis.query - encoded_count),
            encoder.device(),
        );
        let features = lm_head.transform(state.hidden.select(0, queries));
        (attention, encoded_count) = (state.attention, prompt.tokens.len());
        let end_probabilities = to_vec(sigmoid(network.compute_end_logits(features.clone())));
        let next = to_vec(vocabulary.compute_log_probabilities(features));

        let mut extensions = Vec::new();
        for ((hypothesis, end), next) in beam
            .iter()
            .zip(&end_probabilities)
            .zip(next.chunks(next.len() / end_probabilities.len()))
        {
            // The probability that the next subword continues the last word.
            let mut continuation_probability = 0.0;
            for (&id, log_p) in vocabulary
                .ids
                .iter()
                .zip(next)
                .filter(|(_, log_p)| **log_p > MIN_PROBABILITY.ln())
            {
                let (p, is_new_word) = (
                    (1.0 - end) * log_p.exp(),
                    starts_word(&tokenizer.decode_token(id)),
                );
                continuation_probability += if is_new_word { 0.0 } else { p };
                if hypothesis.ids.len() < MAX_GENERATED_SUBWORDS
                    && (is_new_word || !hypothesis.ids.is_empty())
                {
                    let ids = [&hypothesis.ids[..], &[id]].concat();
                    extensions.push(Hypothesis {
                        ids,
                        p: hypothesis.p * p,
                        query: hypothesis.query,
                    });
                }
            }
            if continuation_probability < MAX_CONTINUATION_ODDS * end
                && let Some(text) = model.decode_if_canonical(&hypothesis.ids)?
            {
                candidates.add(text, hypothesis.p * end);
            }
        }
        extensions.retain(|hypothesis| hypothesis.p > candidates.min_probability());
        extensions.sort_by(|a, b| b.p.total_cmp(&a.p));
        extensions.truncate(BEAM_WIDTH);
        for hypothesis in &mut extensions {
            hypothesis.query =
                prompt.append_generated(hypothesis.query, hypothesis.ids[hypothesis.ids.len() - 1]);
        }
        beam = extensions;
    }
    Ok(Some(candidates.into_top_candidates()))
}

fn starts_word(token_text: &str) -> bool {
    token_text.starts_with(|first: char| is_unspaced(first) || !first.is_alphanumeric())
}

impl InfillingModel {
    /// Returns `None` if `ids` is not the canonical tokenization of its text, which indicates a
    /// non-word.
    fn decode_if_canonical(&self, ids: &[u32]) -> Result<Option<String>> {
        let text: String = ids
            .iter()
            .map(|&id| self.tokenizer.decode_token(id))
            .collect();
        let text = (text.trim().replace("( ", "(").replace("„ ", "„")).replace(" )", ")");
        if text.contains(is_unspaced) {
            return Ok(Some(text));
        }
        let words = Sentence::new(text.as_str(), Tokenization::Raw);
        Ok((self.tokenizer.encode_words(words.words())?.concat() == ids).then_some(text))
    }
}

struct CandidateSet<'a> {
    request: &'a InfillRequest,
    word_filter: WordFilter<'a>,
    /// Sorted by descending probability.
    candidates: Vec<Candidate>,
    /// The words to be replaced, without spaces.
    replaced_text: String,
}

impl<'a> CandidateSet<'a> {
    fn new(request: &'a InfillRequest, word_filter: WordFilter<'a>) -> Self {
        let replaced_text = request
            .target_range
            .clone()
            .map(|word| request.pair.target.word(word));
        Self {
            request,
            word_filter,
            candidates: Vec::new(),
            replaced_text: replaced_text.collect(),
        }
    }

    /// Sums the probabilities of equal texts, since Chinese text has several tokenizations.
    fn add(&mut self, text: String, p: f32) {
        if text.replace(' ', "") == self.replaced_text
            || p < MIN_SUSPICIOUS_PROBABILITY && self.is_suspicious(&text)
        {
            return;
        }
        match self.candidates.iter_mut().find(|known| known.text == text) {
            Some(known) => known.p += p,
            None => self.candidates.push(Candidate { text, p }),
        }
        self.candidates.sort_by(|a, b| b.p.total_cmp(&a.p));
    }

    fn is_suspicious(&self, text: &str) -> bool {
        let InfillRequest {
            pair,
            target_range: replaced,
            ..
        } = self.request;
        let own = Sentence::new(text, Tokenization::Raw);
        let before = replaced
            .start
            .checked_sub(1)
            .map(|word| pair.target.word(word));
        let after = pair.target.words().nth(replaced.end);
        let words = before
            .into_iter()
            .chain(own.words())
            .chain(after)
            .collect::<Vec<_>>();
        words.array_windows().any(|[word, next]| word == next) || !self.word_filter.accepts(text)
    }

    /// The probability that a new candidate must exceed.
    fn min_probability(&self) -> f32 {
        self.candidates
            .get(MAX_CANDIDATES - 1)
            .map_or(MIN_PROBABILITY, |last| last.p.max(MIN_PROBABILITY))
    }

    fn into_top_candidates(self) -> Vec<Candidate> {
        let likely = self
            .candidates
            .into_iter()
            .filter(|candidate| candidate.p >= MIN_PROBABILITY);
        likely.take(MAX_CANDIDATES).collect()
    }
}

#[cfg(test)]
mod tests {
    use postedit_text::SentencePair;

    use super::*;
    use crate::infilling::Lexicons;

    #[test]
    fn candidate_with_unknown_or_repeated_word_needs_higher_probability() {
        let request = InfillRequest {
            pair: SentencePair::new("", "er hat es falsch gesagt", Tokenization::Raw),
            target_range: 3..4,
            source_words: Vec::new(),
        };
        let mut lexicons = Lexicons::default();
        lexicons.add_text("de", "er hat es klar gesagt", "");
        let mut candidates =
            CandidateSet::new(&request, lexicons.create_word_filter(&request.pair));
        candidates.add("unverblümt".into(), 0.3);
        for text in ["klarr", "klar klar", "klar gesagt", "es klar", "klar"] {
            candidates.add(text.into(), 0.1);
        }
        let texts = candidates
            .into_top_candidates()
            .into_iter()
            .map(|candidate| candidate.text);
        assert_eq!(texts.collect::<Vec<_>>(), ["unverblümt", "klar"]);
    }
}
