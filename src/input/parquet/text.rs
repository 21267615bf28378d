//! A leaf's values as text, by its logical type.

use arrow_schema::TimeUnit;
use parquet::basic::{self, ConvertedType as Converted, LogicalType as Logical, Type as Physical};

use super::schema::Leaf;
use super::values::Values;
use crate::Fault;
use crate::input::columnar::EachBytes;
use crate::input::columnar::display::{self, Kind};

/// The Julian day of 1970-01-01.
const EPOCH_DAY: i64 = 2_440_588;

fn unit(unit: &basic::TimeUnit) -> TimeUnit {
    match unit {
        basic::TimeUnit::MILLIS => TimeUnit::Millisecond,
        basic::TimeUnit::MICROS => TimeUnit::Microsecond,
        basic::TimeUnit::NANOS => TimeUnit::Nanosecond,
    }
}

/// What a leaf's values are, and how they are stored.
#[derive(Clone, Copy)]
pub struct LeafKind {
    pub kind: Kind,
    physical: Physical,
    list_definition: Option<i16>,
}

impl LeafKind {
    /// `is_integer` is what the writer declared apart from the schema, as Polars does for 128 bits.
    pub fn of(leaf: &Leaf, is_integer: bool) -> Self {
        let (leaf, list_definition) = (&leaf.descriptor, leaf.list_definition);
        let physical = leaf.physical_type();
        let kind = match (leaf.logical_type_ref(), leaf.converted_type(), physical) {
            (Some(Logical::Uuid), ..) => Kind::Uuid,
            (Some(Logical::Float16), ..) | (_, _, Physical::FLOAT | Physical::DOUBLE) => {
                Kind::Float
            }
            (Some(Logical::Timestamp(time)), ..) => Kind::Timestamp(unit(&time.unit)),
            (Some(Logical::Time(time)), ..) => Kind::Time(unit(&time.unit)),
            (_, Converted::TIMESTAMP_MILLIS, _) => Kind::Timestamp(TimeUnit::Millisecond),
            (_, Converted::TIME_MILLIS, _) => Kind::Time(TimeUnit::Millisecond),
            (_, Converted::TIME_MICROS, _) => Kind::Time(TimeUnit::Microsecond),
            (_, Converted::TIMESTAMP_MICROS, _) | (_, _, Physical::INT96) => {
                Kind::Timestamp(TimeUnit::Microsecond)
            }
            (_, Converted::DATE, _) => Kind::Date,
            (_, Converted::DECIMAL, _) => Kind::Decimal(leaf.type_scale()),
            (_, Converted::UINT_32 | Converted::UINT_64, _) => Kind::Unsigned,
            (_, Converted::INTERVAL, _) => Kind::Other,
            (_, _, Physical::BOOLEAN) => Kind::Boolean,
            (_, _, Physical::INT32 | Physical::INT64) => Kind::Decimal(0),
            (_, _, Physical::FIXED_LEN_BYTE_ARRAY) if is_integer => Kind::Decimal(0),
            (_, Converted::UTF8 | Converted::ENUM | Converted::JSON, _) => Kind::Text,
            (_, _, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => Kind::Binary,
        };
        Self { kind, physical, list_definition }
    }

    /// Passes on a value with its bytes in the order that `display` takes, the lowest first.
    fn each(self, value: &[u8], each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        match (self.kind, self.physical) {
            (Kind::Decimal(_), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) => {
                display::each(self.kind, &value.iter().rev().copied().collect::<Vec<_>>(), each)
            }
            (_, Physical::INT96) => {
                let (nanoseconds, day) = value.split_at(8);
                let [nanoseconds, day] = [nanoseconds, day].map(display::signed);
                let microseconds =
                    (day - i128::from(EPOCH_DAY)) * 86_400_000_000 + nanoseconds / 1000;
                display::each(self.kind, &microseconds.to_le_bytes(), each)
            }
            _ => display::each(self.kind, value, each),
        }
    }
}

/// One column of a run.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    name: &'a str,
    /// Absent for a map, or a list of structs.
    leaf: Option<(&'a Values, LeafKind)>,
    /// All the values, if they have been found to be UTF-8 together.
    checked: Option<&'a str>,
}

impl<'a> Cells<'a> {
    pub(super) fn new(values: &'a Values, kind: LeafKind, name: &'a str) -> Self {
        Self { name, leaf: Some((values, kind)), checked: None }
    }

    pub(super) fn unreadable(name: &'a str) -> Self {
        Self { name, leaf: None, checked: None }
    }

    /// The same cells, for a caller that will read every row. One check of all is the quickest.
    pub fn checked(self) -> Self {
        let text = self.leaf.filter(|(_, leaf)| matches!(leaf.kind, Kind::Text | Kind::Binary));
        let checked = text.and_then(|(values, _)| simdutf8::basic::from_utf8(values.bytes()).ok());
        Self { checked, ..self }
    }

    pub fn kind(&self) -> Kind {
        self.leaf.map_or(Kind::Other, |(_, leaf)| leaf.kind)
    }

    pub fn is_list(&self, row: usize) -> bool {
        self.leaf.is_some_and(|(values, leaf)| {
            let first = values.levels_of(row..row + 1).start;
            leaf.list_definition.is_some_and(|least| values.definitions[first] >= least)
        })
    }

    fn leaf(&self) -> Result<(&'a Values, LeafKind), Fault> {
        self.leaf.ok_or_else(|| {
            Fault::Malformed(format!("the column {:?} holds neither text nor labels", self.name))
        })
    }

    pub fn each_bytes(&self, row: usize, each: &mut EachBytes) -> Result<(), Fault> {
        let (values, _) = self.leaf()?;
        let mut spans = values.values_of(row..row + 1).map(|at| values.span(at..at + 1));
        spans.try_for_each(|span| each(&values.bytes()[span]))
    }

    #[inline]
    pub fn each(&self, row: usize, each: &mut dyn FnMut(&str)) -> Result<(), Fault> {
        let (values, leaf) = self.leaf()?;
        values.values_of(row..row + 1).try_for_each(|at| {
            let span = values.span(at..at + 1);
            match self.checked.and_then(|text| text.get(span.clone())) {
                Some(text) => each(text),
                None => leaf.each(&values.bytes()[span], each)?,
            }
            Ok(())
        })
    }
}
