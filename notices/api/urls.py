from django.urls import path

from notices.api import audit, decisions, delivery, events, fair_lending, reports, schema, studies

app_name = "api"
urlpatterns = [
    path("decisions/", decisions.Decisions.as_view(), name="decisions"),
    path("decisions/<path:reference>/", decisions.OneApplication.as_view(), name="application"),
    path("contacts/", decisions.Contacts.as_view(), name="contacts"),
    path("notices/", delivery.Notices.as_view(), name="notices"),
    path("notices/<uuid:uuid>/", delivery.OneNotice.as_view(), name="notice"),
    path("notices/<uuid:uuid>/pdf/", delivery.NoticePdf.as_view(), name="notice_pdf"),
    path("notices/<uuid:uuid>/collect/", delivery.Collect.as_view(), name="collect"),
    path("notices/<uuid:uuid>/report/", delivery.ReportDelivery.as_view(), name="report"),
    path("events/", events.Events.as_view(), name="events"),
    path("events/<uuid:uuid>/replay/", events.ReplayEvent.as_view(), name="replay"),
    path("reports/", reports.Reports.as_view(), name="quarterly_reports"),
    path("reports/<uuid:uuid>/", reports.OneReport.as_view(), name="quarterly_report"),
    path("reports/<uuid:uuid>/pdf/", reports.ReportPdf.as_view(), name="quarterly_report_pdf"),
    path("reports/<uuid:uuid>/xlsx/", reports.ReportWorkbook.as_view(), name="quarterly_report_xlsx"),
    path("audit/search/", audit.Decisions.as_view(), name="search"),
    path("audit/export/", audit.Population.as_view(), name="export"),
    path("audit/evidence/", audit.Evidence.as_view(), name="evidence"),
    path("audit/timeliness/", audit.TimelinessReport.as_view(), name="timeliness"),
    path("audit/approvals/", audit.Approvals.as_view(), name="approvals"),
    path("study-data/performance/", studies.Performance.as_view(), name="performance"),
    path("study-data/bureau-reports/", studies.BureauReports.as_view(), name="bureau_reports"),
    path("study-data/bureau-loans/", studies.BureauLoans.as_view(), name="bureau_loans"),
    path("study-data/demographics/", studies.Demographics.as_view(), name="demographics"),
    path("study-data/challenger-inputs/", studies.ChallengerInputs.as_view(), name="challenger_inputs"),
    path("fair-lending-studies/", fair_lending.Studies.as_view(), name="fair_lending_studies"),
    path("fair-lending-studies/<int:id>/", fair_lending.OneStudy.as_view(), name="fair_lending_study"),
    path("schema/", schema.Schema.as_view(), name="schema"),
    path("docs/", schema.Reference.as_view(), name="docs"),
]
