//! The six `asm` statements of PopLibs' LU codelets, against plain Rust.

use std::path::Path;

use crate::workspace::Workspace;

const LOOPS: [usize; 6] = [0, 1, 2, 7, 32, 301];

/// Numbers of either sign with all their mantissa bits in use.
fn numbers(seed: usize, count: usize) -> Vec<f32> {
    let mut state = seed as u32;
    let next = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state.cast_signed() as f32 / 3e8
    };
    std::iter::repeat_with(next).take(count).collect()
}

fn assert_result(statement: usize, operands: &str, expected: &[f32]) {
    let shared = std::env::var("IPU_SHARED").expect("IPU_SHARED names the reference folder");
    let source = Path::new(&shared).join("seeds/lu_codelets.cpp");
    let case = format!("sources = [{source:?}]\nasm = {statement}\n[operands]\n{operands}");
    let report = Workspace::new(&[("c.toml", &case)]).json("c.toml", 0);
    let result = report["fields"]["result"].as_array().unwrap().iter();
    let result: Vec<_> = result
        .map(|value| (value.as_f64().unwrap() as f32).to_bits())
        .collect();
    let expected: Vec<_> = expected.iter().map(|value| value.to_bits()).collect();
    assert_eq!(result, expected, "{case}");
}

/// Two more values follow the row in memory, and must stay as they are.
fn row_step(statement: usize, loops: usize, head: usize, step: impl Fn(&mut [f32], &[f32])) {
    let len = head + 2 * loops;
    let (mut result, rhs) = (
        numbers(statement + loops, len + 2),
        numbers(999 + loops, len),
    );
    let offset = 4 * (head % 2);
    let lhs = if head == 0 {
        "lhs = { type = 'float', data = 0.3 }"
    } else {
        ""
    };
    let operands = format!(
        "result = {{ type = 'float*', data = {result:?}, address = {} }}
         rhs = {{ type = 'const float*', data = {rhs:?}, address = {} }}
         loops = {{ type = 'int', data = {loops} }}
         {lhs}",
        0x60000 + offset,
        0x80000 + offset,
    );
    step(&mut result[..len], &rhs);
    assert_result(statement, &operands, &result);
}

fn subtract_scaled(row: &mut [f32], factor: f32, pivot_row: &[f32]) {
    for (value, pivot) in row.iter_mut().zip(pivot_row) {
        *value -= factor * pivot;
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn the_core_and_column_statements_eliminate_a_row() {
    for (statement, head) in [(1, 2), (2, 1), (4, 2), (5, 1)] {
        for loops in LOOPS {
            row_step(statement, loops, head, |row, pivot_row| {
                row[0] /= pivot_row[0];
                let factor = row[0];
                subtract_scaled(&mut row[1..], factor, &pivot_row[1..]);
            });
        }
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn the_row_statement_subtracts_a_scaled_row() {
    for loops in LOOPS {
        row_step(3, loops, 0, |row, pivot_row| {
            subtract_scaled(row, 0.3, pivot_row)
        });
    }
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn the_block_statement_subtracts_a_dot_product() {
    for loops in LOOPS {
        let depth = 2 * (loops + 1);
        let (rhs, lhs) = (numbers(loops, depth), numbers(999 + loops, depth));
        let operands = format!(
            "ptr = {{ type = 'uint2', pack = ['rhs', 'lhs'] }}
             rhs = {{ type = 'const float2*', data = {rhs:?} }}
             lhs = {{ type = 'const float2*', data = {lhs:?} }}
             result = {{ type = 'float*', data = [0.7, 5] }}
             loops = {{ type = 'int', data = {loops} }}
             aaccMask = {{ type = 'unsigned', data = 8 }}"
        );
        let mut sums = [0.0f32; 2];
        for (index, (a, b)) in rhs.iter().zip(&lhs).enumerate() {
            sums[index % 2] += a * b;
        }
        assert_result(6, &operands, &[0.7 - sums[0] - sums[1], 5.0]);
    }
}
