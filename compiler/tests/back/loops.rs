//! Loops give the results of their plain order, at any length, alignment and overlap.

use ipu_isa::Target;

use super::{DATA, Worker};

/// `out[i] = x[i] * 3 + out[i]`, for `n` of at least 1.
const AXPY: &str = "
define void @f(ptr %x, ptr %out, i32 %n) {
start:
  br label %pass
pass:
  %i = phi i32 [ 0, %start ], [ %next, %pass ]
  %from = getelementptr float, ptr %x, i32 %i
  %to = getelementptr float, ptr %out, i32 %i
  %a = load float, ptr %from, align 4
  %b = load float, ptr %to, align 4
  %product = fmul float %a, 3.0
  %sum = fadd float %product, %b
  store float %sum, ptr %to, align 4
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %pass, label %done
done:
  ret void
}";

fn bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|it| it.to_le_bytes()).collect()
}

/// Checks a run in which `x` and `out` start at these elements of one array, and gives its slots.
fn axpy(worker: &mut Worker, x: usize, out: usize, n: usize) -> u64 {
    let mut values: Vec<_> = (0..x.max(out) + n + 2)
        .map(|it| 1.0 / (it + 1) as f32)
        .collect();
    worker.write(DATA, &bytes(&values));
    let (_, slots) = worker.call(&[DATA + 4 * x as u32, DATA + 4 * out as u32, n as u32]);
    (0..n).for_each(|index| values[out + index] += values[x + index] * 3.0);
    assert!(
        worker.read(DATA, 4 * values.len()) == bytes(&values),
        "x at {x}, out at {out}, n = {n}"
    );
    slots
}

#[test]
fn a_vector_loop_respects_alignment_and_overlap() {
    for optimize in [false, true] {
        let mut worker = Worker::new(AXPY, Target::Ipu2, optimize);
        for (x, out) in (0..8).flat_map(|x| (0..8).chain([40, 41]).map(move |out| (x, out))) {
            (1..12).for_each(|n| _ = axpy(&mut worker, x, out, n));
        }
    }
}

#[test]
fn an_aligned_pair_takes_one_slot_for_each_of_its_accesses() {
    let mut worker = Worker::new(AXPY, Target::Ipu2, true);
    let [short, long] = [100, 300].map(|n| axpy(&mut worker, 0, 1000, n));
    assert_eq!(long - short, 100 * 3);
}

#[test]
fn a_count_beyond_that_of_rpt_is_not_cut() {
    let mut worker = Worker::new(AXPY, Target::Ipu1, true);
    (4092..4099)
        .chain([8193])
        .for_each(|n| _ = axpy(&mut worker, 1, 9000, n));
}

#[test]
fn every_kind_of_bound_gives_its_count() {
    type Test = fn(u32, u32) -> bool;
    let tests: [(&str, Test); 9] = [
        ("ne", |a, b| a != b),
        ("ult", |a, b| a < b),
        ("ule", |a, b| a <= b),
        ("ugt", |a, b| a > b),
        ("uge", |a, b| a >= b),
        ("slt", |a, b| (a as i32) < b as i32),
        ("sle", |a, b| a as i32 <= b as i32),
        ("sgt", |a, b| a as i32 > b as i32),
        ("sge", |a, b| a as i32 >= b as i32),
    ];
    let near = |edge: u32| [-13, -6, -1, 0, 1, 4, 12].map(|it| edge.wrapping_add_signed(it));
    let values = [near(0), near(1 << 31)].concat();
    for ((name, test), step) in tests
        .iter()
        .flat_map(|it| [1, -1, 4, -4, 6, -6].map(|step| (it, step)))
    {
        let ir = format!(
            "define i32 @f(i32 %first, i32 %bound) {{
             start:
               br label %pass
             pass:
               %i = phi i32 [ %first, %start ], [ %next, %pass ]
               %hash = phi i32 [ 0, %start ], [ %mixed, %pass ]
               %moved = mul i32 %hash, 31
               %mixed = add i32 %moved, %i
               %next = add i32 %i, {step}
               %more = icmp {name} i32 %next, %bound
               br i1 %more, label %pass, label %done
             done:
               %result = xor i32 %mixed, %next
               ret i32 %result
             }}"
        );
        let mut worker = Worker::new(&ir, Target::Ipu2, true);
        for (&first, &bound) in values
            .iter()
            .flat_map(|a| values.iter().map(move |b| (a, b)))
        {
            let (mut counter, mut hash) = (first, 0_u32);
            let ends = (0..100).any(|_| {
                (hash, counter) = (
                    hash.wrapping_mul(31).wrapping_add(counter),
                    counter.wrapping_add_signed(step),
                );
                !test(counter, bound)
            });
            if ends {
                assert_eq!(
                    worker.call(&[first, bound]).0,
                    hash ^ counter,
                    "{first} by {step} while {name} {bound}"
                );
            }
        }
    }
}

#[test]
fn phis_that_swap_keep_both_values() {
    let ir = "
        define i32 @f(i32 %n) {
        start:
          br label %pass
        pass:
          %i = phi i32 [ %n, %start ], [ %next, %pass ]
          %a = phi i32 [ 1, %start ], [ %b, %pass ]
          %b = phi i32 [ 2, %start ], [ %a, %pass ]
          %next = add i32 %i, -1
          %ends = icmp eq i32 %next, 0
          br i1 %ends, label %done, label %pass
        done:
          %tens = mul i32 %a, 10
          %both = add i32 %tens, %b
          ret i32 %both
        }";
    for optimize in [false, true] {
        let mut worker = Worker::new(ir, Target::Ipu2, optimize);
        assert_eq!([1, 2, 3, 4].map(|n| worker.call(&[n]).0), [12, 21, 12, 21]);
    }
}
