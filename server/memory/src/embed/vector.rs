/// A direction, at one byte per dimension: a quarter of the size of floats, and cosines differ by about 0.001.
#[derive(Clone, Debug)]
pub struct Embedding {
    values: Box<[i8]>,
    length: f32,
}

impl Embedding {
    pub fn new(floats: &[f32]) -> Self {
        let largest =
            floats.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self::stored(floats.iter().map(|value| (value / largest * 127.0).round() as i8).collect())
    }

    pub fn stored(values: Vec<i8>) -> Self {
        Self { length: (dot(&values, &values).max(1) as f32).sqrt(), values: values.into() }
    }

    pub fn values(&self) -> &[i8] {
        &self.values
    }

    /// `None` if the dimensions differ.
    pub fn cosine(&self, other: &Self) -> Option<f32> {
        let comparable = self.values.len() == other.values.len();
        comparable.then(|| dot(&self.values, &other.values) as f32 / (self.length * other.length))
    }
}

/// Blocks of a fixed size compile to tighter vector code.
fn dot(left: &[i8], right: &[i8]) -> i32 {
    let ((lefts, left_rest), (rights, right_rest)) =
        (left.as_chunks::<32>(), right.as_chunks::<32>());
    let blocks = lefts.iter().zip(rights).map(|(left, right)| sum_of_products(left, right));
    blocks.sum::<i32>() + sum_of_products(left_rest, right_rest)
}

fn sum_of_products(left: &[i8], right: &[i8]) -> i32 {
    left.iter().zip(right).map(|(&left, &right)| i32::from(left) * i32::from(right)).sum()
}
