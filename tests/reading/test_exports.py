"""Exports of shops and analytics tools, whose headings mislead. All are made up."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from igpl_engine import IgplError, load_dataset
from igpl_engine.core.questions import Question
from igpl_engine.reading.tables.loading import read_pairs
from tests.reading.test_table import load, of_ratings, workbook, zipped

EXPORTS = Path(__file__).with_name("exports")


def order_lines(orders=40):
    random, lines = np.random.default_rng(0), []
    for order in range(orders):
        who, when = order % 9 + 1, pd.Timestamp("2025-01-13 09:30") + pd.Timedelta(hours=31 * order)
        for item in random.choice(12, random.integers(1, 5), replace=False):
            lines.append((len(lines) + 500, order + 1001, who, item + 40, random.integers(1, 4), when))
    frame = pd.DataFrame(lines, columns=["line", "order", "who", "what", "many", "when"])
    texts = {"name": "Kite " + frame["what"].map(chr), "email": frame["who"].map("c{}@example.test".format)}
    return frame.assign(**texts, sku="SK-" + frame["what"].astype(str), price=frame["what"] / 4)


LOG = order_lines()
PRODUCTS = LOG.drop_duplicates("what").sort_values("what", ignore_index=True)
IS_GUEST = LOG["order"] % 3 == 0
GUEST_ORDERS = LOG["order"][IS_GUEST].nunique()


def export(columns, rows=LOG, **settings):
    """A column is the name of one of the rows' own, or its values."""
    cells = {name: rows[of] if isinstance(of, str) and of in rows else of for name, of in columns.items()}
    return pd.DataFrame(cells).to_csv(index=False, **settings).encode()


def roles(dataset):
    header = dataset.reading["header"]
    return {role: header[at - 1] if header else at for role, at in dataset.reading["columns"].items()}


@pytest.mark.parametrize(
    ("name", "items", "expected", "title"),
    [
        ("magento-order-items.csv", None, {"item": "productid", "weight": "qtyordered"}, "Red Kite"),
        ("ga4-nested.jsonl", None, {"user": "userpseudoid", "timestamp": "eventtimestamp"}, "Red Kite"),
        ("ga4-flat.csv", None, {"user": "userpseudoid", "timestamp": "eventtimestamp"}, "Red Kite"),
        ("lastfm1k.tsv", None, {"timestamp": 2, "item": 3}, "Red Kite"),
        ("instacart.csv", None, {"order": "ordernumber", "basket": "orderid"}, "41"),
        ("otto.jsonl", None, {"user": "session", "event": "eventstype"}, "301"),
        ("shopify-orders-some-sku.csv", None, {"basket": "name", "timestamp": "createdat"}, "Red Kite"),
        ("shopify-orders.csv", "shopify-products.csv", {"item": "lineitemsku"}, "Red Kite"),
        ("woo-order-product-lookup.csv", "woo-products.csv", {"weight": "productqty"}, "Red Kite"),
        ("hm.csv", "hm-articles.csv", {"timestamp": "tdat"}, "Red Kite"),
    ],
)
def test_the_same_orders_in_many_layouts(name, items, expected, title):
    dataset = load_dataset(EXPORTS / name, item_names=items and EXPORTS / items)
    assert (len(dataset.arrays), len(dataset.user_ids), len(dataset.items)) == (78, 9, 12)
    assert expected.items() <= roles(dataset).items()
    assert title in dataset.items["title"].tolist()
    assert " is the user" in " ".join(dataset.report.lines())


DAY = LOG["when"].dt.strftime("%m/%d/%Y")
LAYOUTS = {
    "Square": {
        **{
            "Date": DAY,
            "Time": LOG["when"].dt.strftime("%H:%M:%S"),
            "Time Zone": "Eastern",
            "Category": "Toys",
        },
        **{"Item": "name", "Qty": "many", "Price Point Name": "Regular", "SKU": "", "Gross Sales": "price"},
        **{"Transaction ID": "order", "Payment ID": "order", "Device Name": "iPad", "Event Type": "Payment"},
        **{"Customer ID": "who", "Customer Name": "email", "Customer Reference ID": "", "Count": "many"},
    },
    "Magento": {
        **{
            "item_id": "line",
            "order_id": "order",
            "parent_item_id": "",
            "customer_group_id": 1,
            "customer_id": "who",
        },
        **{
            "created_at": "when",
            "updated_at": "2025-06-01 00:00:00",
            "product_id": "what",
            "weight": "price",
        },
        **{"sku": "sku", "qty_backordered": "", "qty_canceled": 0, "qty_ordered": "many", "qty_refunded": 0},
    },
    "WooCommerce": {
        **{"Order Number": "order", "Order Status": "Completed", "Order Date": "when", "Customer Note": ""},
        **{
            "First Name (Billing)": "Al",
            "Email (Billing)": "email",
            "Item #": LOG.groupby("order").cumcount() + 1,
        },
        **{"SKU": "sku", "Item Name": "name", "Quantity (- Refund)": "many", "Item Cost": "price"},
    },
    "Stripe": {
        **{"id": "il_" + LOG["line"].astype(str), "invoice_id": "order", "Created date (UTC)": "when"},
        **{"Customer Email": "email", "price_id": "sku", "price_product_id": "what", "quantity": "many"},
    },
    "Etsy": {
        **{"Sale Date": "when", "Item Name": "name", "Buyer": "email", "Quantity": "many", "Price": "price"},
        **{
            "Transaction ID": "line",
            "Listing ID": "what",
            "Date Paid": DAY,
            "Ship Name": "email",
            "Order ID": "order",
        },
    },
    "Olist": {
        **{"order_id": "order", "order_item_id": LOG.groupby("order").cumcount() + 1, "product_id": "what"},
        **{"customer_id": LOG["order"] * 7, "customer_unique_id": "who", "customer_zip_code_prefix": 11},
        **{"order_purchase_timestamp": "when", "order_delivered_customer_date": DAY, "qty": "many"},
    },
    "Superstore": {
        **{
            "Row ID": "line",
            "Order ID": "order",
            "Order Date": "when",
            "Ship Date": DAY,
            "Customer ID": "who",
        },
        **{
            "Customer Name": "email",
            "Postal Code": 7,
            "Product ID": "sku",
            "Product Name": "name",
            "Quantity": "many",
        },
    },
    "BigCommerce": {
        **{"Order ID": "order", "Customer ID": "who", "Order Date": "when", "Product ID": "what"},
        **{"Total Quantity": LOG.groupby("order")["many"].transform("sum"), "Product Qty": "many"},
    },
    "Amazon": {
        **{"order-id": "order", "order-item-id": "line", "purchase-date": "when", "buyer-name": "Al"},
        **{"buyer-email": "email", "sku": "sku", "quantity-purchased": "many"},
    },
    "PrestaShop": {
        "id_order": "order",
        "id_customer": "who",
        "id_product": "what",
        "id_shop": 1,
        "quantity": "many",
        "date_add": "when",
    },
    "unknown words for the customer": {
        "card_no": "who",
        "sku": "sku",
        "qty": "many",
        "paid": "when",
        "net": "price",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_cells_decide_the_roles(layout):
    dataset = load(export(LAYOUTS[layout]))
    arrays = dataset.arrays
    for positions, column in (arrays.users, "who"), (arrays.items, "what"), (arrays.baskets, "order"):
        if positions is not None or "unknown" not in layout:
            assert pd.factorize(positions)[0].tolist() == pd.factorize(LOG[column])[0].tolist(), column
    assert (arrays.weights / arrays.weights.min()).tolist() == LOG["many"].tolist()
    assert (pd.to_datetime(arrays.timestamps, unit="s") == LOG["when"]).all()


@pytest.mark.parametrize(
    "columns",
    [
        "line email what when",
        "when email what",
        "who when price sku",
        "line email when name",
        "who when lat long what",
        "order email sku when",
    ],
)
def test_row_numbers_and_times_are_no_ids(columns):
    for when in LOG["when"], LOG["when"].astype("datetime64[s]").astype(int):
        dataset = load(
            LOG.assign(when=when, lat=LOG["price"] + 0.1, long=-LOG["price"] - 0.1)[columns.split()].to_csv(
                index=False, header=False
            )
        )
        assert (len(dataset.user_ids), len(dataset.items), dataset.has_dates, dataset.has_ratings) == (
            9,
            12,
            True,
            False,
        )


def test_two_ids_that_differ_are_a_question():
    with pytest.raises(Question, match="artist and track could each be the item") as asked:
        load(text := export({"user": "who", "artist": LOG["what"] % 3, "track": "what"}))
    assert [len(load(text, **answer).items) for answer in asked.value.answers.values()] == [3, 12]


@pytest.mark.parametrize("shared", [0, "Guest", -1])
def test_guests_are_not_one_customer(shared):
    columns = {
        "order_id": "order",
        "customer_id": LOG["who"].astype(object).mask(IS_GUEST, shared),
        "sku": "sku",
    }
    dataset = load(export(columns))
    assert (len(dataset.arrays), len(dataset.user_ids)) == (len(LOG), 6 + GUEST_ORDERS)
    assert str(shared) in load(export(columns), guest="-").user_ids
    assert len(load(export(columns | {"email": "email"})).user_ids) == 9
    del columns["order_id"]
    assert "A large share of the rows was dropped" in " ".join(load(export(columns)).report.lines())


def test_users_numbered_from_0_are_no_guests():
    assert "0" in load(export({"order_id": "order", "customer_id": LOG["who"] - 1, "sku": "sku"})).user_ids


def test_a_blank_id_is_found_from_the_order_or_a_second_id():
    first_line = LOG["who"].astype(str).mask(LOG["order"].duplicated(), "")
    signed_in = LOG["who"].astype(str).mask(LOG["order"] % 4 == 0, "")
    for users in (
        {"order_id": "order", "customer": first_line},
        {"user_id": signed_in, "anonymousId": "email"},
    ):
        assert load(export(users | {"sku": "sku"})).events["user"].tolist() == LOG["who"].astype(str).tolist()


def test_orders_nested_in_json():
    def order(lines):
        items = [
            {
                "id": row.line,
                "sku": row.sku,
                "title": row.name,
                "quantity": row.many,
                "tax_lines": [{"rate": 1}],
            }
            for row in lines.itertuples()
        ]
        head = lines.iloc[0]
        return {
            "id": str(head["order"]),
            "created_at": str(head["when"]),
            "discount_codes": [{"code": "A"}] * 9,
            "line_items": items,
        }

    orders = [
        order(lines) | {"customer": {"id": int(lines["who"].iloc[0])}} for _, lines in LOG.groupby("order")
    ]
    people = [
        {"customer_id": who, "orders": [order(lines) for _, lines in own.groupby("order")]}
        for who, own in LOG.groupby("who")
    ]
    for file in json.dumps({"orders": orders}), json.dumps(people), pd.DataFrame(people).to_parquet():
        dataset = load(file)
        assert (len(dataset.arrays), len(dataset.user_ids), len(set(dataset.arrays.baskets))) == (
            len(LOG),
            9,
            40,
        )
        assert dataset.items.set_index("item")["title"]["SK-50"] == "Kite 2"


@pytest.mark.parametrize(
    "text",
    [
        "1 7 8 9 12\n2 9 7\n3 8",
        "1,7,8,9,12\n2,9,7,,\n3,8,,,",
        "1\t7 8 9 12\n2\t9 7\n3\t8",
        "1: 7 8 9 12\n2: 9 7\n3: 8",
        "user items\n1 7 8 9 12\n2 9 7\n3 8",
        "user,items\n1,7|8|9|12\n2,9|7\n3,8",
        'user_id,product_ids\n1,"[7, 8, 9, 12]"\n2,"[9, 7]"\n3,[8]',
        '{"user": 1, "items": [7, 8, 9, 12]}\n{"user": 2, "items": [9, 7]}\n{"user": 3, "items": [8]}',
        '{"1": [7, 8, 9, 12], "2": [9, 7], "3": [8]}',
        "user,item1,item2,item3,item4\n1,7,8,9,12\n2,9,7,,\n3,8,,,",
        '{"user": 1, "bought": [7, 8, 9, 12]}\n{"user": 2, "bought": [9, 7]}\n{"user": 3, "bought": [8]}',
        pd.DataFrame({"user": [1, 2, 3], "history": [[7, 8, 9, 12], [9, 7], [8]]}),
        pd.DataFrame({"user": [1, 2, 3], "items": [[7, 8, 9, 12], [9, 7], [8]]}).to_parquet(),
    ],
    ids=lambda text: text[:20] if isinstance(text, str) else "",
)
def test_a_line_of_items_for_each_user(text):
    for settings in {}, {"columns": "user,item"}:
        dataset = load(text, **settings)
        assert dataset.events.astype(int).to_numpy().T.tolist() == [
            [1, 1, 1, 1, 2, 2, 3],
            [7, 8, 9, 12, 9, 7, 8],
            [1, 2, 3, 4, 1, 2, 1],
        ]
        assert dataset.times_are_order


def test_items_are_joined_on_the_column_that_matches():
    log = export({"customer": "who", "product_id": "what"})
    names = {
        "id": PRODUCTS["what"] + 900,
        "stock": PRODUCTS["what"],
        "legacy_code": "what",
        "brand_name": "Acme",
        "display_name": "name",
    }
    assert load(log, item_names=export(names, PRODUCTS)).items["title"].tolist() == PRODUCTS["name"].tolist()
    both = export(names | {"id": PRODUCTS["what"].to_numpy()[::-1]}, PRODUCTS)
    with pytest.raises(Question, match="id and legacy_code each hold") as asked:
        load(log, item_names=both)
    titles = [
        load(log, item_names=both, **answer).items["title"][0] for answer in asked.value.answers.values()
    ]
    assert titles == PRODUCTS["name"].iloc[[-1, 0]].tolist()
    same_heading = load_dataset(EXPORTS / "two-keys.csv", item_names=EXPORTS / "two-keys-items.csv")
    assert same_heading.items["title"][0] == "Shampoo"


def test_the_log_gives_the_kind_of_id_that_the_items_have():
    log, names = (
        export({"customer": "who", "product_id": "what", "sku": "sku"}),
        export({"sku": "sku", "name": "name"}, PRODUCTS),
    )
    assert load(log, item_names=names).items["title"].tolist() == PRODUCTS["name"].tolist()


def test_variants_have_their_products_details():
    log = b"user,sku\na,SK-104\nb,SK-101"
    files = zipped(
        {"orders_export_1.csv": log, "products_export_1.csv": (EXPORTS / "shopify-products.csv").read_bytes()}
    )
    blue_mug = load(files).items.set_index("item").loc["SK-104"]
    assert blue_mug[["title", "Vendor", "Option1 Value", "Variant Price"]].tolist() == [
        "Mug",
        "Acme",
        "Blue",
        9,
    ]


def test_names_on_another_sheet():
    sales = LOG[:8].rename(columns={"who": "Customer", "what": "Product"})[["Customer", "Product"]]
    people = pd.DataFrame({"ID": range(100), "Name": [f"Person {n}" for n in range(100)]})
    book = workbook(
        Clients=people, Sales=sales, Products=PRODUCTS[["what", "name"]].set_axis(["ID", "Name"], axis=1)
    )
    for dataset in load(book), load(book, item_names=book):
        assert (len(dataset.arrays), dataset.items["title"].tolist()) == (8, PRODUCTS["name"].tolist())
    assert "No item has a name" in load(workbook(Clients=people, Sales=sales)).report.lines()[-1]


def test_a_header_and_a_file_of_items_start_a_new_shop():
    dataset = load("user,item\n", item_names=b"item,title\nx,Kettle")
    assert (len(dataset.arrays), dataset.items["title"].tolist()) == (0, ["Kettle"])


def test_a_point_that_could_mean_thousands():
    with pytest.raises(Question, match=r"1\.200 could have decimals or thousands") as asked:
        load_dataset(file := EXPORTS / "thousands-points.csv")
    read = [load_dataset(file, **answer).arrays.weights[2] for answer in asked.value.answers.values()]
    assert read == pytest.approx([1200, 1.2])
    assert load("user,item,qty\na,x,1.200\na,y,0.750").arrays.weights.tolist() == pytest.approx([1.2, 0.75])


@pytest.mark.parametrize("copies", [12, 600])
def test_several_slips_can_be_left_out(copies):
    table = of_ratings([1, 2, 3, 3.5, 4, 5] * copies + [35, 45, 55])
    with pytest.raises(IgplError, match="The ratings 35, 45, 55") as asked:
        load_dataset(table)
    assert len(load_dataset(table, **asked.value.answers["The scale is 1 to 5"]).arrays) == 6 * copies


def test_a_lines_number_beside_an_unknown_key_is_a_question():
    with pytest.raises(Question, match="listing_id and item_id could each be the item"):
        load(
            export(
                {"item_id": "line", "order_id": "order", "buyer": "who", "shop_id": 1, "listing_id": "what"}
            )
        )


def test_orders_with_no_customers_stand_alone():
    dataset = load(export({"InvoiceNo": "order", "StockCode": "sku", "Quantity": "many"}))
    assert (len(dataset.user_ids), len(dataset.items)) == (40, 12)


def test_lines_of_one_length_and_lines_with_no_user():
    even = "\n".join(
        " ".join(map(str, [user, *(100 + (user * 7 + n) % 30 for n in range(6))])) for user in range(12)
    )
    assert (len(load(even).arrays), len(load(even).user_ids)) == (72, 12)
    baskets = load("\n".join(LOG.groupby("order")["sku"].agg(",".join)))
    assert (len(baskets.arrays), len(baskets.user_ids), len(baskets.items)) == (len(LOG), 40, 12)


def test_a_file_of_items_that_went_through_a_spreadsheet():
    items = load("a,041\nb,100", item_names=b"sku,name,price\n41,Tea,4.50 USD\n100,Jam,12 USD").items
    assert items[["item", "title", "price"]].to_numpy().tolist() == [["041", "Tea", 4.5], ["100", "Jam", 12]]


def sizes(dataset):
    return len(dataset.arrays), len(dataset.user_ids), len(dataset.items)


def test_the_lines_of_each_order_are_no_items():
    place = 10 * (LOG.groupby("order").cumcount() + 1)
    dataset = load(export({"order_id": "order", "item_id": place, "product_id": "what", "customer": "who"}))
    assert sizes(dataset) == (len(LOG), 9, 12)


@pytest.mark.parametrize("heading", ["distinct_id", "domain_userid", "idvisitor"])
def test_a_mostly_blank_user_loses_to_a_full_key_of_any_name(heading):
    signed_in = LOG["who"].astype(str).mask(LOG["who"] > 3, "")
    columns = {"user_id": signed_in, heading: "email", "store_id": LOG["order"] % 2, "sku": "sku"}
    assert sizes(load(export(columns))) == (len(LOG), 9, 12)


@pytest.mark.parametrize("unfit", ["line", "when"])
@pytest.mark.parametrize("role", ["user", "item"])
def test_an_id_of_row_numbers_or_times_is_a_question(role, unfit):
    columns = {"user": "email", "item": "sku"}
    text = export(columns | {role: unfit, "other": columns[role], "price": "price"})
    with pytest.raises(Question, match=f"^other and {role} could each be the {role}") as asked:
        load(text)
    assert sizes(load(text, **asked.value.answers[f"other is the {role}"])) == (len(LOG), 9, 12)


def test_pairs_to_predict_may_all_have_their_own_user():
    pairs = read_pairs(export({"user": "line", "item": "what", "group": "email"}))
    assert pairs["user"].tolist() == LOG["line"].astype(str).tolist()


def test_an_unknown_heading_over_mostly_ones_may_be_counts():
    text = export({"user": "who", "Artikelnr": "what", "Antal": LOG["many"].mask(LOG["line"] % 2 == 0, 1)})
    with pytest.raises(Question, match="look like counts"):
        load(text.replace(b"user", b"Kundnr"))


def test_json_that_is_keyed_by_user():
    own = dict(list(LOG.groupby("email")))
    events = {who: [{"sku": row.sku, "at": str(row.when)} for row in own[who].itertuples()] for who in own}
    dataset = load(json.dumps(events))
    assert sizes(dataset) == (len(LOG), 9, 12) and dataset.has_dates
    ratings = load('{"ann": {"Heat": 4.5, "Alien": 2}, "bob": {"Heat": 3}}').events
    assert ratings.to_numpy().tolist() == [["ann", "Heat", 4.5], ["ann", "Alien", 2], ["bob", "Heat", 3]]


def test_orders_in_the_answer_of_a_graphql_query():
    def edges(nodes):
        return {"edges": [{"node": node} for node in nodes]}

    orders = edges(
        {
            "id": order,
            "customer": {"id": int(lines["who"].iloc[0])},
            "lineItems": edges({"sku": row.sku, "quantity": row.many} for row in lines.itertuples()),
        }
        for order, lines in LOG.groupby("order")
    )
    dataset = load(json.dumps({"data": {"orders": orders}}))
    assert sizes(dataset) == (len(LOG), 9, 12)
    assert "node.sku is the item" in " ".join(dataset.report.lines())


def test_names_that_come_back_within_cells_are_lists():
    lists = LOG.groupby("who")["name"].agg(", ".join).reset_index()
    assert sizes(load(export({"customer": "who", "bought": "name"}, lists))) == (len(LOG), 9, 12)


def test_a_file_of_items_with_headings_that_are_unknown_or_mislead():
    log = export({"customer": "who", "product_id": "what"})
    for columns in (
        {"Typ": "Toy", "Nazwa": "name", "Symbol": "what"},
        {"item_id": "line", "post": "what", "label": "name"},
    ):
        titles = load(log, item_names=export(columns, PRODUCTS)).items["title"]
        assert titles.tolist() == PRODUCTS["name"].tolist()
