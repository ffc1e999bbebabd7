//! Bidirectional recurrent layers over packed sequences, without padding.
//!
//! burn's layers would read a short sequence's padding first in the backward direction, and copy
//! their whole output at every step. Here a step is one matmul for all sequences and both
//! directions.

use std::cmp::Reverse;

use burn::module::{Initializer, Param};
use burn::nn::{Linear, LinearConfig};
use burn::prelude::*;
use burn::tensor::activation::sigmoid;
use postedit_models::batching::create_index_tensor;

/// The time-major order of the rows of concatenated sequences, like PyTorch's `PackedSequence`.
pub struct PackedSequences {
    /// The number of active sequences at each time step. Sequences are sorted longest first.
    batch_sizes: Vec<usize>,
    /// `2 * row + direction` (1 is backward): all forward steps, then all backward steps.
    order: Tensor<1, Int>,
    inverse: Tensor<1, Int>,
}

impl PackedSequences {
    pub fn new(lengths: &[usize], device: &Device) -> Self {
        let ends = lengths.iter().scan(0, |end, length| {
            *end += length;
            Some(*end - length..*end)
        });
        let mut sequences = ends.collect::<Vec<_>>();
        sequences.sort_by_key(|rows| Reverse(rows.len()));
        let batch_size: Vec<usize> = (0..sequences.first().map_or(0, |rows| rows.len()))
            .map(|step| sequences.partition_point(|rows| rows.len() > step))
            .collect();
        let positions = batch_size
            .iter()
            .enumerate()
            .flat_map(|(step, &count)| sequences[..count].iter().map(move |rows| (rows, step)));
        let forwards = positions
            .clone()
            .map(|(rows, step)| 2 * (rows.start + step));
        let backwards = positions.map(|(rows, step)| 2 * (rows.end - 1 - step) + 1);
        let order: Vec<usize> = forwards.chain(backwards).collect();
        let mut inverse = vec![0; order.len()];
        for (position, &row) in order.iter().enumerate() {
            inverse[row] = position;
        }
        Self {
            batch_sizes: batch_size,
            order: create_index_tensor(order, device),
            inverse: create_index_tensor(inverse, device),
        }
    }
}

/// The input and recurrent weights of a bidirectional gated layer.
#[derive(Module, Debug)]
struct RecurrentWeights {
    from_input: Linear,
    /// `[2, width, gates * width]`.
    from_state: Param<Tensor<3>>,
}

impl RecurrentWeights {
    fn new(gates: usize, inputs: usize, width: usize, device: &Device) -> Self {
        let max = (width as f64).sqrt().recip();
        Self {
            from_input: LinearConfig::new(inputs, 2 * gates * width).init(device),
            from_state: Initializer::Uniform { min: -max, max }
                .init([2, width, gates * width], device),
        }
    }

    /// `cell` takes the input's and the hidden state's gate pre-activations, and the previous cell
    /// state. It returns the new hidden state and cell state. All are `[2, sequences, _]`.
    fn run(
        &self,
        rows: Tensor<2>,
        packing: &PackedSequences,
        cell: impl Fn(Tensor<3>, Tensor<3>, Tensor<3>) -> (Tensor<3>, Tensor<3>),
    ) -> Tensor<2> {
        let from_state = self.from_state.val();
        let ([count, _], [_, width, gates]) = (rows.dims(), from_state.dims());
        let inputs = self.from_input.forward(rows).reshape([2 * count, gates]);
        let inputs = inputs.select(0, packing.order.clone());
        let zeros = Tensor::zeros([2, packing.batch_sizes[0], width], &inputs.device());
        let (mut state, mut cell_state) = (zeros.clone(), zeros);
        let mut states = Vec::new();
        for input in split_recursively(inputs.reshape([2, count, gates]), &packing.batch_sizes) {
            let batch_size = input.dims()[1];
            if batch_size < state.dims()[1] {
                (state, cell_state) = (
                    state.narrow(1, 0, batch_size),
                    cell_state.narrow(1, 0, batch_size),
                );
            }
            (state, cell_state) = cell(input, state.matmul(from_state.clone()), cell_state);
            states.push(state.clone());
        }
        let states = Tensor::cat(states, 1).reshape([2 * count, width]);
        states
            .select(0, packing.inverse.clone())
            .reshape([count, 2 * width])
    }
}

/// Splits by bisection, since each slice's gradient has the size of the tensor that it is cut from.
fn split_recursively(rows: Tensor<3>, sizes: &[usize]) -> Vec<Tensor<3>> {
    if sizes.len() == 1 {
        return vec![rows];
    }
    let (first, second) = sizes.split_at(sizes.len() / 2);
    let (cut, rest) = (first.iter().sum::<usize>(), second.iter().sum::<usize>());
    let mut pieces = split_recursively(rows.clone().narrow(1, 0, cut), first);
    pieces.extend(split_recursively(rows.narrow(1, cut, rest), second));
    pieces
}

fn split_gates<const N: usize>(gates: Tensor<3>) -> [Tensor<3>; N] {
    let width = gates.dims()[2] / N;
    std::array::from_fn(|part| gates.clone().narrow(2, part * width, width))
}

#[derive(Module, Debug)]
pub struct BiLstm {
    gates: RecurrentWeights,
}

impl BiLstm {
    pub fn new(inputs: usize, width: usize, device: &Device) -> Self {
        let gates = RecurrentWeights::new(4, inputs, width, device);
        Self { gates }
    }

    /// Returns `[rows, 2 * width]`: each row's forward and backward hidden states.
    pub fn forward(&self, rows: Tensor<2>, packing: &PackedSequences) -> Tensor<2> {
        self.gates.run(rows, packing, |input, state, cell_state| {
            let [forget_gate, input_gate, output_gate, candidate] = split_gates(input + state);
            let cell_state =
                sigmoid(forget_gate) * cell_state + sigmoid(input_gate) * candidate.tanh();
            (sigmoid(output_gate) * cell_state.clone().tanh(), cell_state)
        })
    }
}

#[derive(Module, Debug)]
pub struct BiGru {
    gates: RecurrentWeights,
}

impl BiGru {
    pub fn new(inputs: usize, width: usize, device: &Device) -> Self {
        let gates = RecurrentWeights::new(3, inputs, width, device);
        Self { gates }
    }

    /// As [`BiLstm::forward`].
    pub fn forward(&self, rows: Tensor<2>, packing: &PackedSequences) -> Tensor<2> {
        self.gates.run(rows, packing, |input, state, previous| {
            let ([reset, update, candidate], [hidden_reset, hidden_update, hidden_candidate]) =
                (split_gates(input), split_gates(state));
            let candidate = (candidate + sigmoid(reset + hidden_reset) * hidden_candidate).tanh();
            let state =
                candidate.clone() + sigmoid(update + hidden_update) * (previous - candidate);
            (state.clone(), state)
        })
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Tolerance;

    use super::*;
    use postedit_models::batching::{create_float_tensor, to_vec};
    use postedit_models::{ComputeContext, DeviceChoice, Precision, weights};

    #[test]
    fn each_direction_depends_only_on_preceding_rows_of_same_sequence() {
        let compute = ComputeContext::new(DeviceChoice::Cpu, Precision::F32).unwrap();
        let device = compute.device();
        let lstm = weights::init_with_seed(1, device, || BiLstm::new(1, 1, device));
        let gru = weights::init_with_seed(1, device, || BiGru::new(1, 1, device));
        type Layer<'a> = &'a dyn Fn(Tensor<2>, &PackedSequences) -> Tensor<2>;
        let layers: [Layer; 2] = [
            &|rows, packing| lstm.forward(rows, packing),
            &|rows, packing| gru.forward(rows, packing),
        ];
        for layer in layers {
            let run = |values: &[f32], lengths: &[usize]| {
                let rows = create_float_tensor(values.to_vec(), [values.len(), 1], device);
                layer(rows, &PackedSequences::new(lengths, device))
            };
            let (short, long) = ([0.5, -1.0], [1.0, 0.2, -0.7]);
            let alone = Tensor::cat(vec![run(&short, &[2]), run(&long, &[3])], 0);
            run(&[&short[..], &long].concat(), &[2, 3])
                .into_data()
                .assert_approx_eq::<f32>(&alone.into_data(), Tolerance::absolute(1e-6));

            let (before, after) = (run(&long, &[3]), run(&[1.0, 0.9, -0.7], &[3]));
            let changed = to_vec(before - after)
                .into_iter()
                .map(|difference| difference != 0.0);
            assert!(changed.eq([false, true, true, true, true, false]));
        }
    }
}
