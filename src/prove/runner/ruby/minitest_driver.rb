# frozen_string_literal: true

# Loads test files, narrows minitest to the tests asked for, and writes each result as JUnit XML.
module GainsayDriver
  RESULTS, FILE, FIRST_LINE, LAST_LINE, *NAMES = ARGV.slice!(0..)
  LINES = (FIRST_LINE.to_i..LAST_LINE.to_i).freeze

  # One document a result, so that a crash loses none that came before it.
  def self.write(xml)
    File.open(RESULTS, 'a') { |file| file.write("<testsuite>#{xml}</testsuite>\0") }
  end

  def self.quote(text, kind)
    text.to_s.dup.force_encoding('UTF-8').scrub.delete("\0").encode(xml: kind)
  end

  def self.wanted?(test_class, name)
    return true if FILE.empty?
    return NAMES.any? { |wanted| name.end_with?(wanted, wanted.tr(' ', '_')) } if NAMES.any?
    return true if LINES.end.zero?

    file, line = test_class.instance_method(name).source_location
    file == FILE && LINES.cover?(line)
  end

  # Runs only the wanted tests of a class.
  module Selection
    def runnable_methods
      super.select { |name| GainsayDriver.wanted?(self, name) }
    end
  end

  # Writes each result that minitest's reporters are given.
  module Recorder
    def record(result)
      # A spec's name holds its position, which differs between two versions of a file.
      name = GainsayDriver.quote(result.name.sub(/\Atest_\d{4}_/, ''), :attr)
      holder = GainsayDriver.quote(result.klass, :attr)
      GainsayDriver.write("<testcase classname=#{holder} name=#{name}>#{outcome(result)}</testcase>")
      super
    end

    def outcome(result)
      return '<skipped/>' if result.skipped?
      return '' if result.passed?

      errors = result.failures.map { |failure| "#{failure.message}\n#{failure.location}" }
      "<failure>#{GainsayDriver.quote(errors.join("\n"), :text)}</failure>"
    end
  end

  def self.run
    files = FILE.empty? ? Dir['{test,spec}/**/{test_*,*_test,*_spec}.rb'].sort : [FILE]
    $PROGRAM_NAME = FILE unless FILE.empty?
    files.each { |file| require File.expand_path(file) }
    return unless defined?(Minitest::Runnable)

    Minitest::Runnable.runnables.each { |runnable| runnable.singleton_class.prepend(Selection) }
    Minitest::CompositeReporter.prepend(Recorder)
    write('')
    Minitest.autorun
  end
end

GainsayDriver.run
