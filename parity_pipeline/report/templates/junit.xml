<?xml version="1.0" encoding="utf-8"?>
{% set counts %}tests="{{ cases | length or 1 }}" failures="{{ report.counts["fail"] }}" errors="{{ report.counts["error"] if cases else 1 }}"{% endset %}
<testsuites {{ counts }}>
  <testsuite {{ counts }} name="parity">
    <properties>
      <property name="headline" value="{{ overview.headline }}" />
      {% if overview.prices %}
      <property name="prices" value="{{ overview.prices }}" />
      {% endif %}
    </properties>
    {% if report.error %}{# an empty suite would show as green #}
    <testcase classname="parity" name="all_pairs_checked">
      <error message="{{ report.error }}">{{ report.error }}</error>
    </testcase>
    {% endif %}
    {% for pair, name, verdict, outcome, text in cases %}
    <testcase classname="parity" name="{{ name }}">
      {% if verdict == "pass" %}
      <system-out>{{ text }}</system-out>
      {% elif verdict == "error" %}
      <error message="{{ pair.error }}" type="error">{{ text }}</error>
      {% else %}
      <failure message="{{ outcome }}" type="{{ pair.cause or "fail" }}">{{ text }}</failure>
      {% endif %}
    </testcase>
    {% endfor %}
  </testsuite>
</testsuites>
