import csv
import gzip
from importlib.resources import files

import pytest

from notices.wording import starter
from notices.wording.suggestions import suggest_reason

REASONS = {reason.code: reason.name for reason in starter.reasons()}

LENDING_CLUB = {
    "funded_amnt": "loan_amount",
    "term": "loan_term",
    "verification_status": "income_verification",
    "annual_inc": "income",
    "emp_length": "employment_length",
    "delinq_2yrs": "late_payments",
    "inq_last_6mths": "recent_inquiries",
    "revol_util": "revolving_utilization",
    "acc_now_delinq": "past_due_accounts",
    "open_il_6m": "installment_accounts",
    "open_il_12m": "new_installment_accounts",
    "open_il_24m": "new_installment_accounts",
    "total_bal_il": "installment_balance",
    "all_util": "overall_utilization",
    "inq_fi": "recent_inquiries",
    "inq_last_12m": "recent_inquiries",
    "delinq_amnt": "past_due_amount",
    "num_il_tl": "installment_accounts",
    "total_il_high_credit_limit": "installment_credit_amount",
}
HOME_EQUITY = {
    "LOAN": "loan_amount",
    "MORTDUE": "mortgage_balance",
    "VALUE": "property_value",
    "REASON": "loan_purpose",
    "JOB": "occupation",
    "YOJ": "employment_length",
    "DEROG": "derogatory_records",
    "DELINQ": "past_due_accounts",
    "CLAGE": "credit_history_length",
    "NINQ": "recent_inquiries",
    "CLNO": "number_of_accounts",
    "DEBTINC": "debt_to_income",
}


def test_every_input_of_the_demo_table_gets_its_reason_and_no_other_column_gets_one():
    packed = files("notices.demo").joinpath("data/lending_club.csv.gz").read_bytes()
    header = next(csv.reader(gzip.decompress(packed).decode().splitlines()))
    unmapped = dict.fromkeys(["int_rate", "sub_grade", "addr_state", "Class"])
    assert {column: suggest_reason(column, REASONS) for column in header} == LENDING_CLUB | unmapped


def test_every_input_of_the_home_equity_table_gets_its_reason():
    assert {column: suggest_reason(column, REASONS) for column in HOME_EQUITY} == HOME_EQUITY


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("MonthlyIncome", "income"),
        ("Debt-to-income ratio", "debt_to_income"),
        ("open_acc_12m", "new_accounts"),
        ("tot_cur_bal", "total_debt"),
        ("term_months", "loan_term"),
        ("NSFCount90d", "overdrafts"),
        ("mths_since_last_delinq", "time_since_late_payment"),
        ("mths_since_recent_inq", "time_since_inquiry"),
        ("age_of_oldest_account", "credit_history_length"),
        ("pub_rec_bankruptcies", "bankruptcy_records"),
        ("num_bankruptcies", "bankruptcy_records"),
        ("earliest_cr_line", "credit_history_length"),
        ("oldest_trade_months", "credit_history_length"),
        ("AverageMInFile", "credit_history_length"),
        ("collections_12_mths_ex_med", "collection_accounts"),
        ("num_tl_90g_dpd_24m", "past_due_accounts"),
        ("num_accts_ever_120_pd", "past_due_accounts"),
        ("NumberOfTime30-59DaysPastDueNotWorse", "late_payments"),
        ("delinq_2y", "late_payments"),
        ("MaxDelqEver", "credit_history"),
        ("open_rv_12m", "new_accounts"),
        ("OpenRevolvingAccounts", "revolving_accounts"),
        ("total_rev_hi_lim", "credit_limits"),
        ("TotalInquiries", "credit_inquiries"),
        ("IsBorrowerHomeowner", "housing_status"),
        ("enq_L6m", "recent_inquiries"),
        ("monthly_debt_to_income", "debt_to_income"),
        ("KO_BANKRUPTCY", "bankruptcy"),
        ("DTI_TOO_HIGH", "debt_to_income"),
        ("UNABLE_TO_VERIFY_INCOME", "unverified_income"),
        ("income_not_verified", "unverified_income"),
    ],
)
def test_names_are_read_in_any_common_spelling(name, code):
    assert suggest_reason(name, REASONS) == code


@pytest.mark.parametrize(
    "name",
    [
        "",
        "x17",
        "AGE",
        "SEX",
        "zip_code",
        "num_loans",
        "spouse_annual_income",
        "income_growth",
        "rental_income",
        "months_since_bankruptcy",
        "available_credit_limit",
        "fico_score",
        "months_on_account",
        "installment_account_util",
        "pd",
        "Monthly Debt",
        "total_bal_ex_mort",
        "non_revolving_debt",
        "tot_hi_cred_lim",
        "num_cc_carrying_balance",
        "NumSatisfactoryTrades",
        "Changed_Credit_Limit",
        "debt_to_income_joint",
        "co_applicant_annual_income",
        "credit_card_id",
    ],
)
def test_a_doubtful_name_gets_no_suggestion(name):
    assert suggest_reason(name, REASONS) is None


def test_only_the_given_reasons_are_suggested():
    assert suggest_reason("revol_util", {"income": "Income"}) is None
    assert suggest_reason("revol_util", {}) is None


def test_a_lenders_own_reason_is_found_by_its_name():
    assert suggest_reason("membership_len", REASONS | {"r41": "Membership length"}) == "r41"


@pytest.mark.parametrize("summary", ["1", "6", "min_3", "max_6m", "mean_3", "median_4"])
@pytest.mark.parametrize(
    ("series", "code"),
    [
        ("late", "late_payments"),
        ("missed", "late_payments"),
        ("bill", "revolving_balance"),
        ("util", "revolving_utilization"),
        ("pay_amt", "payments_made"),
    ],
)
def test_every_month_and_summary_of_a_wide_models_series_gets_its_reason(series, code, summary):
    assert suggest_reason(f"{series}_{summary}", REASONS) == code
    assert suggest_reason(f"{series}_slope_6", REASONS) is None  # a trend is not the amount
