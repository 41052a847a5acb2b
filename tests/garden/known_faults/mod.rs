//! The ways in which engines and consoles of this kind are known to go wrong. Each right behaviour
//! has a test here, or else the one that this table names.
//!
//! | Right behaviour | Test |
//! |---|---|
//! | A kill at any moment loses no finished step | `recovery::kills_at_seeded_moments_lose_and_repeat_nothing` |
//! | An acknowledged answer survives a kill | `recovery::what_was_acknowledged_survives_a_kill` |
//! | A parked call keeps its text | `recovery::a_call_finishes_in_the_text_it_began_with` |
//! | An edit is adopted only when asked | `mending::retry_takes_up_a_mended_method_and_redoes_no_finished_step` |
//! | Values never become code | `calls::values_cross_statements_and_animators_exactly_and_run_nothing` |
//! | A timeout leaves no process | `processes::a_timeout_ends_the_whole_tree` |
//! | A cancel reaches all that a run caused | `mending::cancel_reaches_every_call_timer_decision_and_process` |
//! | A hung step times out, and the next runs | `mending::retries_run_out_and_a_timeout_frees_the_hopper` |
//! | A check that cannot run is no rejection | `gates::a_check_that_cannot_run_is_no_refusal_and_uses_no_retry` |
//! | Unknown cost is never zero | `budgets::tokens_of_unknown_price_are_not_counted_as_free` |
//! | A usage limit parks the run until it lifts | `budgets::a_providers_limit_parks_the_run_uses_no_retry_and_lifts_by_itself` |
//! | A read-only step changes nothing | `confinement::a_read_only_step_changes_neither_files_nor_head` |
//! | A panic restores the terminal | `console_terminal::a_panic_gives_the_terminal_back_before_its_message` |
//! | Pasted lines arrive whole and send nothing | `console::a_decision_is_answered_with_pasted_lines_and_another_with_a_choice` |
//! | Line ends and a mark change no program | `as_saved::programs::a_program_of_every_form_runs_alike_however_it_was_saved` |
//! | Missed turns of a schedule fire once | `triggers::cron_catches_up_once_after_downtime` |

mod agents;
mod people;
mod restarts;
mod terminal;
