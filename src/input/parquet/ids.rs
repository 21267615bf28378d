//! The ids of the Thrift fields that are read or set here, under their names in `parquet.thrift`.

pub mod file {
    pub const SCHEMA: i16 = 2;
    pub const NUM_ROWS: i16 = 3;
    pub const ROW_GROUPS: i16 = 4;
    pub const KEY_VALUE_METADATA: i16 = 5;
    pub const COLUMN_ORDERS: i16 = 7;
    pub const ENCRYPTION_ALGORITHM: i16 = 8;
}

pub mod key_value {
    pub const KEY: i16 = 1;
    pub const VALUE: i16 = 2;
}

pub mod column_order {
    pub const TYPE_ORDER: i16 = 1;
}

pub mod element {
    pub const TYPE: i16 = 1;
    pub const TYPE_LENGTH: i16 = 2;
    pub const REPETITION_TYPE: i16 = 3;
    pub const NAME: i16 = 4;
    pub const NUM_CHILDREN: i16 = 5;
    pub const CONVERTED_TYPE: i16 = 6;
    pub const LOGICAL_TYPE: i16 = 10;
}

pub mod logical_type {
    pub const MAP: i16 = 2;
    pub const LIST: i16 = 3;
}

pub mod row_group {
    pub const COLUMNS: i16 = 1;
    pub const TOTAL_BYTE_SIZE: i16 = 2;
    pub const NUM_ROWS: i16 = 3;
    pub const SORTING_COLUMNS: i16 = 4;
    pub const FILE_OFFSET: i16 = 5;
    pub const TOTAL_COMPRESSED_SIZE: i16 = 6;
}

pub mod chunk {
    pub const FILE_PATH: i16 = 1;
    pub const FILE_OFFSET: i16 = 2;
    pub const META_DATA: i16 = 3;
    pub const OFFSET_INDEX_OFFSET: i16 = 4;
    pub const OFFSET_INDEX_LENGTH: i16 = 5;
    pub const COLUMN_INDEX_OFFSET: i16 = 6;
    pub const COLUMN_INDEX_LENGTH: i16 = 7;
}

pub mod column {
    pub const ENCODINGS: i16 = 2;
    pub const PATH_IN_SCHEMA: i16 = 3;
    pub const CODEC: i16 = 4;
    pub const NUM_VALUES: i16 = 5;
    pub const TOTAL_UNCOMPRESSED_SIZE: i16 = 6;
    pub const TOTAL_COMPRESSED_SIZE: i16 = 7;
    pub const DATA_PAGE_OFFSET: i16 = 9;
    pub const INDEX_PAGE_OFFSET: i16 = 10;
    pub const DICTIONARY_PAGE_OFFSET: i16 = 11;
    pub const ENCODING_STATS: i16 = 13;
    pub const BLOOM_FILTER_OFFSET: i16 = 14;
    pub const BLOOM_FILTER_LENGTH: i16 = 15;
}

pub mod offset_index {
    pub const PAGE_LOCATIONS: i16 = 1;
    /// Of a page location.
    pub const OFFSET: i16 = 1;
}

pub mod page {
    pub const UNCOMPRESSED_PAGE_SIZE: i16 = 2;
    pub const COMPRESSED_PAGE_SIZE: i16 = 3;
    pub const CRC: i16 = 4;
}
