//! Why a failing execution happens.
