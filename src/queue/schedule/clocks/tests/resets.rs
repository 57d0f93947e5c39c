//! Jumps of the system clock, and `clock --reset`.

use super::*;

#[test]
fn after_a_jump_ahead_and_back_a_clock_says_so_and_a_reset_loses_and_doubles_no_event() {
    let limits = "chronicle_limit = 0\nsubscription_limit = 2";
    let fixture = Fixture::with(&format!("{limits}\n{RULES}{}", scheduled("5 * * * *", "")));
    fixture.at(10).publish(&[1]);
    fixture.at(YEAR).publish(&[2]);
    assert_eq!(fixture.at(YEAR + 70).drain(), format!("history@0[1] history@{YEAR}[2] alert@{YEAR}[2]"));
    fixture.publish(&[3]);
    fixture.at(100).publish(&[4]);
    assert_eq!(fixture.drain(), "");
    let problem = fixture.status().problem.unwrap();
    assert!(problem.contains("jumped back") && problem.contains("`padq clock c --reset`"), "{problem}");
    assert_eq!(fixture.status().message, problem);
    assert_eq!(fixture.warnings(), [format!("clock c: {problem}"), format!("clock c: {problem}")]);

    assert_eq!(fixture.at(120).reset().status().message, "up to date");
    fixture.at(130).publish(&[5]);
    assert_eq!(fixture.at(181).drain(), "history@120[3,4,5] alert@120[3,4,5]");
    assert_eq!(fixture.at(300).drain(), "cron@240[1,2,3,4,5]");
    assert_eq!(fixture.skipped_payloads(), "[1]");
}

#[test]
fn a_reset_brings_back_events_that_were_published_during_a_jump_that_no_drain_saw() {
    let fixture = Fixture::with("[[clock.c.chronicle]]\ncommand = ['h']");
    fixture.at(YEAR).publish(&[1]);
    fixture.at(10).publish(&[2]);
    assert_eq!(fixture.at(70).drain(), "");
    assert!(fixture.status().problem.is_some());
    assert_eq!(fixture.reset().at(120).drain(), "h@60[1,2]");
}

#[test]
fn failed_firings_and_skips_keep_exactly_their_events_through_a_reset() {
    for in_order in [false, true] {
        let fixture = Fixture::with(&format!(
            "chronicle_limit = 2\nin_order = {in_order}\n[[clock.c.chronicle]]\ncommand = ['h']"
        ));
        (0..4).for_each(|quantum| fixture.at(YEAR + quantum * 60).publish(&[quantum]));
        let failed = fixture.at(YEAR + 190).drain_to(Time::NEVER, 1);
        assert_eq!(failed, format!("h@{}[1] h@{}[2]", YEAR + 60, YEAR + 120));
        assert_eq!(fixture.at(10).reset().replay().drain(), failed);
        assert_eq!(fixture.at(71).drain(), "h@10[3]");
        assert_eq!(fixture.skipped_payloads(), "[0]");
    }
}

#[test]
fn a_reset_waits_for_a_running_firing_whose_events_it_would_move() {
    let fixture = Fixture::with(RULES);
    fixture.at(YEAR).publish(&[1]);
    let claims = fixture.at(YEAR + 60).queue.round(&[], &[], &Claimant::default()).unwrap().claims;
    assert_eq!(claims.len(), 1);
    assert_eq!(fixture.at(10).queue.reset_clock("c").unwrap_err().exit_code(), 75);
}

#[test]
fn a_reset_of_a_lagging_clock_records_its_missed_times_and_keeps_its_events() {
    let fixture = Fixture::with(&format!("{RULES}{}", scheduled("30 * * * *", "")));
    fixture.publish(&[1]);
    assert_eq!(fixture.at(7200).reset().skips(), [("reset".into(), 120, 1, 2)]);
    assert_eq!(fixture.at(9000).drain(), "history@0[1] alert@0[1] cron@8940[1]");
}
