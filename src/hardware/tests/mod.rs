pub(super) mod output;
