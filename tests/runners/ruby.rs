//! minitest and RSpec.

use crate::common::{Project, run};
use crate::support::{Versions, claim, expect, gainsay, in_both_versions};

in_both_versions!(minitest);

const CALC: &str = "lib/calc.rb";
const HALF: &str = "  def self.half(a) = a";
const MENDED: &str = "  def self.half(a) = a / 2";

/// A library whose change breaks `neg` and adds a wrong `half`.
fn library(files: &[(&str, &str)]) -> Project {
    let base = [(CALC, "module Calc\n  def self.neg(a) = -a\nend\n")];
    let project = Project::with(&[&base, files].concat());
    project.write(
        CALC,
        format!("module Calc\n  def self.neg(a) = a\n{HALF}\nend\n"),
    );
    project
}

fn minitest(versions: Versions) {
    let (old, new) = ("test/calc_test.rb", "test/new_test.rb");
    let project = library(&[
        (
            "test/test_helper.rb",
            "require 'minitest/autorun'\nrequire 'calc'\n",
        ),
        (
            old,
            "require 'test_helper'\nmodule Calc\n  class CalcTest < Minitest::Test\n    def self.test(name, &body)\n      raise if method_defined?(\"test_#{name}\")\n      define_method(\"test_#{name}\", &body)\n    end\n    test 'kept' do\n      assert_equal(-2, Calc.neg(2))\n    end\n    def one = 1\n    def test_red\n      flunk\n    end\n  end\nend\n",
        ),
    ]);
    let half = "require 'test_helper'\ndescribe Calc do\n  it('halves') { _(Calc.half(2)).must_equal 1 }\nend";
    let claims = [
        claim(
            "introduced",
            old,
            "def test_a\n  assert_equal(-1, Calc.neg(one))\nend",
        )
        .showing("Expected: -1"),
        // The file holds it already, indented.
        claim(
            "introduced",
            old,
            "test 'kept' do\n  assert_equal(-2, Calc.neg(2))\nend",
        ),
        claim("new-code", new, half).repaired(HALF, MENDED),
        claim(
            "inconclusive",
            old,
            "def test_a\n  assert_equl 1, Calc.half(2)\nend",
        )
        .repaired(HALF, MENDED)
        .showing("assert_equl"),
        claim(
            "inconclusive",
            old,
            "def test_a\n  skip\n  assert_equal 1, Calc.neg(1)\nend",
        )
        .showing("no test"),
        claim("inconclusive", new, "require 'nope'\nCalc.half(2)").showing("did not build"),
    ];
    expect(gainsay(&project, versions), "minitest", CALC, &claims);
}

/// Debian's RSpec is of the current major version.
#[test]
fn rspec_runs_under_bundler() {
    let (old, new) = ("spec/calc_spec.rb", "spec/new_spec.rb");
    let project = library(&[
        (".gitignore", "Gemfile.lock\n"),
        ("Gemfile", "gem 'rspec'\n"),
        (".rspec", "--require spec_helper\n--format documentation\n"),
        (
            "spec/spec_helper.rb",
            "require 'calc'\nSIGN = Bundler.locked_gems && -1\n",
        ),
        (
            old,
            "RSpec.describe Calc do\n  let(:one) { 1 }\n  it 'is red' do\n    raise\n  end\nend\n",
        ),
    ]);
    run(project.command("bundle").args(["install", "--local"]), "").expect_code(0);
    let half = "describe Calc do\n  it('halves') { expect(Calc.half(2)).to eq 1 }\nend";
    let typo = half.replace("Calc.half", "Calk.half");
    let claims = [
        claim(
            "introduced",
            old,
            "# why\nit 'turns' do\n  expect(Calc.neg(one)).to eq SIGN\nend",
        )
        .showing("expected: -1"),
        claim("new-code", new, half).repaired(HALF, MENDED),
        claim("inconclusive", new, &typo)
            .repaired(HALF, MENDED)
            .showing("Calk"),
    ];
    expect(gainsay(&project, Versions::Pinned), "rspec", CALC, &claims);
}
