//! Conference and Hadamard matrices, by Paley's constructions and by doubling.

type Matrix = Vec<Vec<i8>>;

/// Zero on the diagonal and ±1 elsewhere, with orthogonal columns.
pub(super) fn conference(order: usize) -> Option<Matrix> {
    paley(order).or_else(|| {
        // An antisymmetric one doubles, to another.
        let half = (order > 0 && order.is_multiple_of(8)).then(|| conference(order / 2))??;
        let entry = |row: usize, column: usize| {
            let (inner, unit) = (
                half[row % half.len()][column % half.len()],
                i8::from(row % half.len() == column % half.len()),
            );
            match (row < half.len(), column < half.len()) {
                (true, true) => inner,
                (true, false) => inner + unit,
                (false, true) => inner - unit,
                (false, false) => -inner,
            }
        };
        Some(square(order, entry))
    })
}

/// With a first column of ones.
pub(super) fn hadamard(order: usize) -> Option<Matrix> {
    let doubled = |entry: &dyn Fn(usize, usize) -> i8| {
        square(order, |row, column| entry(row, column) * if row % 2 == 1 && column % 2 == 1 { -1 } else { 1 })
    };
    let matrix = match order {
        1 => vec![vec![1]],
        _ if order != 2 && (order == 0 || !order.is_multiple_of(4)) => return None,
        _ => match (paley(order).filter(|_| order > 2), paley(order / 2).filter(|_| order % 8 == 4)) {
            (Some(whole), _) => square(order, |row, column| whole[row][column] + i8::from(row == column)),
            (_, Some(half)) => doubled(&|row, column| {
                half[row / 2][column / 2]
                    + i8::from(row / 2 == column / 2) * if row == column { 1 } else { -1 }
            }),
            _ => hadamard(order / 2).map(|half| doubled(&|row, column| half[row / 2][column / 2]))?,
        },
    };
    Some(matrix.into_iter().map(|row| row.iter().map(|entry| entry * row[0]).collect()).collect())
}

fn square(order: usize, entry: impl Fn(usize, usize) -> i8) -> Matrix {
    (0..order).map(|row| (0..order).map(|column| entry(row, column)).collect()).collect()
}

/// From the squares of the field with one element fewer than `order`. It is antisymmetric if 4 divides the order.
fn paley(order: usize) -> Option<Matrix> {
    let field = Field::of(order.checked_sub(1)?)?;
    let squares: Vec<usize> = (1..order - 1).map(|element| field.product(element, element)).collect();
    Some(square(order, |row, column| match (row, column) {
        _ if row == column => 0,
        (_, 0) if order.is_multiple_of(4) => -1,
        (0, _) | (_, 0) => 1,
        _ if squares.contains(&field.difference(column - 1, row - 1)) => 1,
        _ => -1,
    }))
}

/// Elements are polynomials over the integers modulo an odd prime, written as numbers in that base.
struct Field {
    prime: usize,
    degree: usize,
    /// What x to the power of `degree` equals.
    wrap: Vec<usize>,
}

impl Field {
    fn of(size: usize) -> Option<Self> {
        let prime = (2..=size).find(|divisor| size.is_multiple_of(*divisor)).filter(|&prime| prime > 2)?;
        let degree = size.ilog(prime) as usize;
        let mut field =
            Some(Self { prime, degree, wrap: Vec::new() }).filter(|_| prime.pow(degree as u32) == size)?;
        for wrap in 0..size {
            field.wrap = field.digits(wrap);
            if (1..size).all(|first| (first..size).all(|second| field.product(first, second) != 0)) {
                return Some(field);
            }
        }
        None
    }

    fn digits(&self, element: usize) -> Vec<usize> {
        (0..self.degree).map(|place| element / self.prime.pow(place as u32) % self.prime).collect()
    }

    fn element(&self, digits: &[usize]) -> usize {
        digits.iter().rev().fold(0, |element, digit| element * self.prime + digit % self.prime)
    }

    fn difference(&self, first: usize, second: usize) -> usize {
        let digits: Vec<usize> =
            self.digits(first).iter().zip(self.digits(second)).map(|(a, b)| a + self.prime - b).collect();
        self.element(&digits)
    }

    fn product(&self, first: usize, second: usize) -> usize {
        let mut digits = vec![0; 2 * self.degree - 1];
        for (i, a) in self.digits(first).into_iter().enumerate() {
            self.digits(second).into_iter().enumerate().for_each(|(j, b)| digits[i + j] += a * b);
        }
        for high in (self.degree..digits.len()).rev() {
            let carried = digits[high];
            self.wrap
                .iter()
                .enumerate()
                .for_each(|(place, digit)| digits[high - self.degree + place] += carried * digit);
        }
        self.element(&digits[..self.degree])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_orthogonal(matrix: &Matrix, norm: usize) -> bool {
        let product = |a: usize, b: usize| matrix.iter().map(|row| i32::from(row[a] * row[b])).sum::<i32>();
        (0..matrix.len())
            .all(|a| (0..matrix.len()).all(|b| product(a, b) == if a == b { norm as i32 } else { 0 }))
    }

    #[test]
    fn every_hadamard_matrix_to_order_88_is_built() {
        for order in (4..=88).step_by(4) {
            assert!(is_orthogonal(&hadamard(order).unwrap(), order), "{order}");
        }
    }

    #[test]
    fn conference_matrices_are_built_to_order_32_except_22_which_has_none() {
        for order in (4..=64).step_by(2) {
            let matrix = conference(order);
            assert!(order > 32 || matrix.is_some() == (order != 22), "{order}");
            assert!(
                matrix
                    .is_none_or(|matrix| is_orthogonal(&matrix, order - 1)
                        && (0..order).all(|at| matrix[at][at] == 0)),
                "{order}"
            );
        }
    }
}
